prompt: >-
  Create a git branch named `feature/search` from the current commit and switch to it.
kind: git
level: easy
heldOut: true
