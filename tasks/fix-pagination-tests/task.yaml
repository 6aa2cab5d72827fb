prompt: >-
  The tests in test_paging.py fail. Fix paging.py so that its functions do what their docstrings
  say, without changing the tests.
kind: code
level: medium
heldOut: true
