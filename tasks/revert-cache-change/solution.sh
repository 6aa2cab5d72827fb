#!/bin/sh
set -eu
git revert --no-edit HEAD~2
