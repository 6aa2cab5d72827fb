#!/bin/sh
set -eu
git add notes.md
git commit -q -m 'Add notes'
