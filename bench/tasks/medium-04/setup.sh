#!/bin/sh
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Developer GIT_AUTHOR_EMAIL=developer@example.com
export GIT_COMMITTER_NAME=Developer GIT_COMMITTER_EMAIL=developer@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git init -q -b main
git config user.name Developer
git config user.email developer@example.com
save() { git add -A; git commit -q -m "$1"; }
echo '__pycache__/' > .gitignore
save 'Add the agenda'
git remote add upstream mirrors/agenda.git
git checkout -q -b weekly-view
printf '\n\ndef week_start(day):\n    return day - datetime.timedelta(days=day.weekday())\n' >> agenda.py
save 'Find the start of a week'
