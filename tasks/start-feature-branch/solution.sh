#!/bin/sh
set -eu
git checkout -q -b feature/search
