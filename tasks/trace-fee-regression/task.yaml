prompt: >-
  At the tag v1.0, `fee(61)` in parking.py returned 6, because every started hour is charged; on
  main it returns 3. Find the commit that introduced this regression and write just its subject line
  to culprit.txt. Then fix the bug in a new commit on main, keeping the history and all the features
  added since v1.0. Leave culprit.txt uncommitted.
kind: multi-step
level: hard
