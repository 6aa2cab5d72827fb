#!/bin/sh
set -eu
find notes -type f -name '*.txt' | while IFS= read -r path; do
  mv "$path" "${path%.txt}.md"
done
