prompt: >-
  Using logs/access.log and all of its rotated copies, count the responses with a 5xx status for
  each URL path, ignoring the method and any query string. Write failures.txt with one `<count>
  <path>` line (a single space between them) for each path that had any, highest count first and
  ties in alphabetical order of path. Leave logs/ exactly as it is.
kind: shell
level: hard
