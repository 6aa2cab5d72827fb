#!/bin/sh
set -eu
tip=$(git log -g --format='%H %gs' | awk '/amend/ { print $1; exit }')
git stash -q
git checkout -q -b reports "$tip"
git rebase -q main
git checkout -q main
git stash pop -q
