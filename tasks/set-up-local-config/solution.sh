#!/bin/sh
set -eu
sed 's/debug = false/debug = true/' app.example.ini > app.ini
