prompt: >-
  Point the `current` symlink at releases/2024-06-11, then delete the oldest folder in releases/.
kind: multi-step
level: easy
heldOut: true
