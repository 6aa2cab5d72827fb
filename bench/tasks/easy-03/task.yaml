prompt: >-
  Oops, my last commit message says "Add retyr to uploader". Reword it to "Add retry to uploader".
  It hasn't been pushed.
kind: git
level: easy
heldOut: true
