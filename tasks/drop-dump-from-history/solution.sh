#!/bin/sh
set -eu
commits=$(git rev-list --reverse main..importer)
git reset -q --hard main
for commit in $commits; do
  git read-tree --reset -u "$commit"
  git rm -qf --ignore-unmatch dump.sql data/snapshot.sql
  git diff --cached --quiet || git commit -q -C "$commit"
done
