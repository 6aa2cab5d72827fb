prompt: >-
  Copy app.example.ini to app.ini, then change `debug = false` to `debug = true` in the copy only.
kind: multi-step
level: easy
