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
save 'Add uploads and downloads'
git branch release/1.x
echo 2.0 > VERSION
save 'Release 2.0'
git checkout -q -b release/2.x
echo 2.0.1 > VERSION
save 'Release 2.0.1'
git checkout -q main
echo 3.0-dev > VERSION
save 'Start work on 3.0'
printf 'def title(name):\n    return name or "untitled"\n' > download.py
save 'Fix empty titles on the download page'
printf 'def accept(name, size):\n    return bool(name.strip()) and size <= 5000\n' > upload.py
save 'Refuse uploads that have a blank name'
printf 'def accept(name, size):\n    return bool(name.strip()) and size <= 9000\n' > upload.py
save 'Allow larger uploads'
echo 'Thumbnails are made on demand.' > NOTES.md
save 'Describe thumbnails'
