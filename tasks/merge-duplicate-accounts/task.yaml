prompt: >-
  accounts.csv has duplicate accounts: rows whose emails match once case and surrounding spaces are
  ignored. Keep only the account with the numerically lowest id of each set, giving it the sum of
  the set's credit, and make every email trimmed and lower case. Point everything in the other data
  files in this folder that refers to a removed account at the kept one. Keep the files' structure,
  the order of the remaining rows and all other values as they are.
kind: multi-step
level: hard
heldOut: true
