#!/bin/sh
set -eu
sed 's/^version = .*/version = "1.5.0"/' pyproject.toml > edit.tmp
mv edit.tmp pyproject.toml
sed 's/1\.4\.2/1.5.0/' tally/__init__.py > edit.tmp
mv edit.tmp tally/__init__.py
sed 's/Unreleased/1.5.0/' CHANGELOG.md > edit.tmp
mv edit.tmp CHANGELOG.md
git commit -q -am 'Release 1.5.0'
git tag v1.5.0
