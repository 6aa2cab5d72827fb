prompt: >-
  clean up my local branches: delete the ones that are already merged into main, but keep main,
  develop and anything under release/
kind: git
level: medium
heldOut: true
