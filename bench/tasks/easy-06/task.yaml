prompt: >-
  a messy merge left .orig and .rej files all over this repo, get rid of them
kind: shell
level: easy
heldOut: true
