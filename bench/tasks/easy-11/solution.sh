#!/bin/sh
set -eu
git mv docs/setup.md docs/guides/setup.md
sed 's|(setup.md)|(guides/setup.md)|' docs/index.md > edit.tmp
mv edit.tmp docs/index.md
