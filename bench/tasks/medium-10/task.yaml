prompt: >-
  I want to hand the event logs to a contractor. Copy each .jsonl file in events/ to shareable/
  under the same name, with the email and ip fields dropped from the `user` object wherever they
  occur. Everything else stays, still one JSON record per line, and the originals must not change.
kind: shell
level: medium
heldOut: true
