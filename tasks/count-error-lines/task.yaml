prompt: >-
  Count the lines of app.log that contain the word ERROR and write just that number to count.txt.
kind: shell
level: easy
