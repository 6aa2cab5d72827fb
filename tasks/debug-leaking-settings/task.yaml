prompt: >-
  Settings loaded for one tenant with `load` in conf/loader.py sometimes show up for another tenant,
  and some overrides are ignored or come out wrong. Find and fix all the causes so that `load`
  behaves as README.md describes. Don't change README.md or the default values.
kind: code
level: hard
