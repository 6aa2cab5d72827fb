#!/bin/sh
set -eu
git checkout -q release/2.x
git cherry-pick -x main~2
git checkout -q main
