#!/bin/sh
set -eu
sed 's/return total /return (total + size - 1) /' paging.py > edit.tmp
mv edit.tmp paging.py
sed 's/start = number/start = (number - 1)/' paging.py > edit.tmp
mv edit.tmp paging.py
