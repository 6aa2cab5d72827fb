#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git add README.md
git commit -q -m 'Add readme'
