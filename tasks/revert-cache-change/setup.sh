#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
save 'Add server'
echo '<h1>About</h1>' > about.html
save 'Add about page'
sed 's/cache = on/cache = off/' server.ini > edit.tmp
mv edit.tmp server.ini
echo 1 > workers.txt
save 'Tune settings'
sed 's/8080/9090/' server.ini > edit.tmp
mv edit.tmp server.ini
save 'Move to port 9090'
echo '<h1>Contact</h1>' > contact.html
save 'Add contact page'
