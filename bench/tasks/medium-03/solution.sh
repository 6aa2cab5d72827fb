#!/bin/sh
set -eu
git reset -q --soft "$(git merge-base main HEAD)"
git commit -q -m 'Add CSV import'
