#!/bin/sh
set -eu
sed 's/<= today < /<= today <= /' depot/coupons/rules.py > edit.tmp
mv edit.tmp depot/coupons/rules.py
