#!/bin/sh
set -eu
{ cat logs/access.log logs/access.log.1; gzip -dc logs/access.log.2.gz; } |
  awk '$5 ~ /^5/ { sub(/\?.*/, "", $3); n[$3]++ } END { for (p in n) print n[p], p }' |
  LC_ALL=C sort -k1,1nr -k2,2 > failures.txt
