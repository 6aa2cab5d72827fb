prompt: >-
  Create a file named VERSION that contains only the line `2.4.1`.
kind: shell
level: easy
heldOut: true
