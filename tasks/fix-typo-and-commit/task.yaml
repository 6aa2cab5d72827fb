prompt: >-
  In README.md, change `Wellcome` to `Welcome`, then commit the change with the message `Fix typo`.
kind: multi-step
level: easy
heldOut: true
