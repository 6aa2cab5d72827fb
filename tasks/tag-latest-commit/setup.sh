#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
save 'Add readme'
git tag v1.1.0
echo 'Pass it an address file.' > USAGE.md
save 'Add usage'
