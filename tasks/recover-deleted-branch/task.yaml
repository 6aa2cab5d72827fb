prompt: >-
  I deleted my unmerged branch `reports` by accident. Recreate it with all the work it had when it
  was deleted, replayed on top of the current main as the same separate commits with the same
  messages. Finish with main checked out and unchanged, and with my uncommitted edit to todo.txt
  still there and still uncommitted.
kind: git
level: hard
