#!/bin/sh
set -eu
COPYFILE_DISABLE=1 tar -czf readings.tar.gz readings
rm -r readings
