#!/bin/sh
set -eu
awk '/args = parser/ { print "    parser.add_argument(\"--min-length\", type=int, default=0)" }
  /counts = Counter/ { print "    words = [w for w in words if len(w) >= args.min_length]" }
  { print }' wordfreq.py > edit.tmp
mv edit.tmp wordfreq.py
