#!/bin/sh
set -eu
git commit -q --amend -m 'Add retry to uploader'
