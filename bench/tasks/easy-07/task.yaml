prompt: >-
  `python3 slug.py "Hello, World"` dies with a NameError. Fix please.
kind: code
level: easy
heldOut: true
