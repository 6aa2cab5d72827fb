prompt: >-
  We need the fix for uploads with empty filenames on release/2.x as well. It's somewhere on main.
  Cherry-pick just that one with -x, then switch back to main.
kind: git
level: medium
heldOut: true
