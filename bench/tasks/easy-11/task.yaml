prompt: >-
  Move docs/setup.md into docs/guides/ and update the link to it in docs/index.md.
kind: multi-step
level: easy
heldOut: true
