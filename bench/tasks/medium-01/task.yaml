prompt: >-
  Split tickets.csv by its team column into by-team/<team>.csv, one file per team. Every file needs
  the header row, and the rows should stay in their original order. Leave tickets.csv as it is.
kind: shell
level: medium
heldOut: true
