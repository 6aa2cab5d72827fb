#!/bin/sh
set -eu
git checkout -q HEAD~2 -- docs/deploying.md
git commit -q -m 'Restore the deployment guide'
