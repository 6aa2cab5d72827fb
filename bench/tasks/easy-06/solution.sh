#!/bin/sh
set -eu
find . -name .git -prune -o -type f \( -name '*.orig' -o -name '*.rej' \) -exec rm {} +
