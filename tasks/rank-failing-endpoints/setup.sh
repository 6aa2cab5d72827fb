#!/bin/sh
set -eu
gzip -n logs/access.log.2
