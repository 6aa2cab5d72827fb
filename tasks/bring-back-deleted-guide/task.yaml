prompt: >-
  A deployment guide under docs/ was deleted some commits ago. Bring it back at its old path,
  exactly as it was just before the deletion, in one new commit on main. Don't bring back or change
  anything else.
kind: git
level: medium
