#!/bin/sh
set -eu
git checkout -q -- depot/shipments/service.py
