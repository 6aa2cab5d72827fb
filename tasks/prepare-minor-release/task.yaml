prompt: >-
  Release version 1.5.0: update the project's own version wherever it is declared, and in
  CHANGELOG.md rename the `## Unreleased` heading to `## 1.5.0`, changing nothing else. Commit that
  with the message `Release 1.5.0` and tag the commit `v1.5.0`.
kind: multi-step
level: medium
heldOut: true
