prompt: >-
  One of the commits on main turned the cache off in server.ini. Undo that whole commit with one new
  commit on main, keeping the existing history and all the other changes.
kind: git
level: medium
heldOut: true
