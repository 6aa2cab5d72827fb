prompt: >-
  Throw away my uncommitted changes to the shipments service module, that experiment went nowhere.
  Keep my other edits.
kind: git
level: easy
heldOut: true
