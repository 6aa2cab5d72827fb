prompt: >-
  Commit the new file notes.md with the message `Add notes`.
kind: git
level: easy
