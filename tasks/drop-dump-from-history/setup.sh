#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
save 'Start project'
git checkout -q -b importer
mkdir data
echo 'CREATE TABLE stock (sku, count);' > data/schema.sql
save 'Add schema'
echo 'read rows' > steps.txt
printf '%s\n' '-- Database dump' 'INSERT INTO stock VALUES (1, 40);' 'INSERT INTO stock VALUES (2, 15);' > dump.sql
save 'Add importer'
mv dump.sql data/snapshot.sql
save 'Tidy top folder'
echo 'validate rows' >> steps.txt
echo 'INSERT INTO stock VALUES (3, 8);' >> data/snapshot.sql
save 'Validate rows'
echo 'See steps.txt.' >> README.md
save 'Document importer'
