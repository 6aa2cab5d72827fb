prompt: >-
  The function `area` in shapes.py gives wrong results: `area(3, 4)` should be 12. Fix it.
kind: code
level: easy
heldOut: true
