prompt: >-
  Replace config.ini with config.json, holding one object per section with the same keys, and with
  numbers and booleans as real JSON numbers and booleans. Update app.py to read config.json instead
  and print the same output as now. Delete config.ini afterwards.
kind: multi-step
level: medium
