prompt: >-
  Notes need a `pinned` column (integer, not null, default 0). Add a migration for it following the
  existing ones, apply it to dev.db without losing the data in there, and add the column to the
  table in SCHEMA.md.
kind: multi-step
level: medium
heldOut: true
