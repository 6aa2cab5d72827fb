prompt: >-
  In settings.py, change TIMEOUT_SECONDS from 30 to 90. Leave the other settings as they are.
kind: code
level: easy
