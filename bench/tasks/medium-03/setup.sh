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
save 'Start the project'
echo ldif >> formats.txt
save 'Add LDIF import'
git checkout -q -b csv-import
echo csv >> formats.txt
save 'wip'
printf '[csv]\ndelimiter = ;\n' > csv.ini
echo 'row 4 fails' > debug.txt
save 'more wip'
printf '[csv]\ndelimiter = ,\n' > csv.ini
save 'fix delimiter'
rm debug.txt
echo 'Imports CSV files.' >> README.md
save 'cleanup'
git checkout -q main
echo 'Report problems to the maintainers.' > SUPPORT.md
save 'Add a support page'
git checkout -q csv-import
echo 'Mention the delimiter in the PR.' > pr-notes.txt
