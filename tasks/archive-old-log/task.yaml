prompt: >-
  Create a folder named archive and move service.log into it. Then create a new, empty service.log
  where the old one was.
kind: multi-step
level: easy
