#!/bin/sh
set -eu
git for-each-ref --merged main --format='%(refname:short)' refs/heads |
  grep -v -e '^main$' -e '^develop$' -e '^release/' | xargs git branch -q -D
