prompt: >-
  Give every file ending in .txt under notes/, at any depth, the extension .md instead. Keep the
  files in their folders with their contents unchanged, and leave all other files alone.
kind: shell
level: medium
