prompt: >-
  Before I open the PR: squash everything on this branch since it forked from main into a single
  commit, "Add CSV import". Don't rebase onto the newer main, and leave main alone.
kind: git
level: medium
heldOut: true
