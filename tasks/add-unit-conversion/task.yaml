prompt: >-
  Add a function `hours_to_seconds(hours)` to units.py that returns the number of seconds in that
  many hours. Keep the existing function.
kind: code
level: easy
