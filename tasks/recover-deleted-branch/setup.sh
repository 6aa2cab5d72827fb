#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
save 'Start project'
git checkout -q -b reports
echo 'days=7' > weekly.cfg
save 'Add weekly report'
echo 'days=30' > monthly.cfg
save 'Add monthly report'
echo 'days=356' > yearly.cfg
save 'Add yearly report'
echo 'days=365' > yearly.cfg
git commit -q -a --amend --no-edit
git checkout -q -b experiment
echo 'days=0' > hourly.cfg
save 'Try hourly report'
git checkout -q main
echo 'All rights reserved.' > LICENCE
save 'Add licence'
git branch -q -D reports experiment
echo 'call the printer' >> todo.txt
