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
work() { git checkout -q -b "$1" "$2"; echo "$4" > "$3"; save "$4"; }
save 'Start the forum'
git branch release/1.0
git branch develop-old
git tag v1.0
work fix/typo main rules.txt 'Correct the rules'
work feature/avatars main avatars.txt 'Add avatars'
work release-notes main notes.txt 'Add release notes'
work feature/polls main polls.txt 'Add polls'
git checkout -q main
for branch in fix/typo feature/avatars release-notes feature/polls; do
  git merge -q --no-ff -m "Merge $branch" "$branch"
done
git branch release/1.1
git checkout -q feature/polls
echo 'Close polls after a week' >> polls.txt
save 'Close polls after a week'
work spike/badges main badges.txt 'Try badges'
git checkout -q main
git branch develop
