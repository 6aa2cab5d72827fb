prompt: >-
  Add an option `--min-length N` to wordfreq.py that leaves out words shorter than N letters. It
  must work together with `--top`, which then shows the most frequent of the remaining words.
  Without the new option the output must stay as it is.
kind: code
level: medium
