prompt: >-
  `python3 -m unittest` has a failure in the payouts tests since this morning. Track down the cause
  and fix it there, I suspect payouts isn't the only thing affected. Don't touch the tests.
kind: code
level: medium
heldOut: true
