#!/bin/sh
set -eu
mkdir archive
mv service.log archive/
: > service.log
