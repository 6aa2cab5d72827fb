prompt: >-
  Merge the branch `express` into main with a merge commit, resolving any conflicts so that the
  behaviour added on both branches is kept. Names changed on main win, and all the merged code must
  work with them. Leave everything committed on main, and leave `express` where it is.
kind: git
level: hard
heldOut: true
