prompt: >-
  The `free_returns` flag has been on everywhere for months, so let's retire it. Drop it from the
  flags file, make the code that checks it always take the enabled path (delete the dead branches),
  and commit that as `Remove free_returns flag`.
kind: multi-step
level: medium
heldOut: true
