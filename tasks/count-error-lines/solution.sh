#!/bin/sh
set -eu
grep -c ERROR app.log > count.txt
