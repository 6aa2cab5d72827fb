prompt: >-
  Rename the function `calc` in shop/pricing.py to `line_total` and update everything that uses it.
  Don't leave an alias under the old name, and don't rename anything else.
kind: code
level: medium
