prompt: >-
  Rename draft.md to proposal.md.
kind: shell
level: easy
