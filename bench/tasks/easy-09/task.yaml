prompt: >-
  median([10, 9, 100]) in stats.js gives me 100 instead of 10, what's going on? Please fix it.
kind: code
level: easy
heldOut: true
