#!/bin/sh
set -eu
echo 'ALTER TABLE notes ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;' > migrations/003_add_pinned.sql
python3 migrate.py dev.db
echo '| pinned | integer | 1 if the note is pinned |' >> SCHEMA.md
