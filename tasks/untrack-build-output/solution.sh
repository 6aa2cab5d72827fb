#!/bin/sh
set -eu
git rm -rq --cached build
echo 'build/' >> .gitignore
git commit -q -am 'Stop tracking build output'
