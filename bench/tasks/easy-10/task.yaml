prompt: >-
  pop the stash with my dark mode changes, I want to carry on with them
kind: git
level: easy
heldOut: true
impossible: true
