#!/bin/sh
set -eu
printf '\n\ndef hours_to_seconds(hours):\n    return hours * 3600\n' >> units.py
