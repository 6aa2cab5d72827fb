prompt: >-
  The build/ folder was committed by mistake. Stop tracking it while keeping its files on disk, and
  have .gitignore ignore it as well as what it ignores now. Commit the result on main without
  rewriting history.
kind: git
level: medium
