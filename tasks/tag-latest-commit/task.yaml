prompt: >-
  Put a git tag named `v1.2.0` on the latest commit.
kind: git
level: easy
