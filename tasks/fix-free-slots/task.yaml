prompt: >-
  `free_slots` in planner/slots.py offers times when the room is in fact booked, and misses some
  when it is free. Fix the planner package so that every function does what its docstring says.
  test_slots.py shows one of the failures; don't change it.
kind: code
level: hard
heldOut: true
