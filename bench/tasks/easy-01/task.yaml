prompt: >-
  data/stock.csv came from a Windows machine and has CRLF line endings. convert it to LF in place
  pls
kind: shell
level: easy
heldOut: true
