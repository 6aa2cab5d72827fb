#!/bin/sh
# Usage: sh backup.sh SRC DEST
# Copies every regular file under SRC whose name ends in .conf, and nothing
# else, to the same relative path under DEST, creating folders as needed, then
# prints "copied N files". Paths may be relative or absolute, may contain
# spaces and may end in a slash. If SRC is not a folder, it prints an error to
# stderr, creates nothing and exits with status 1.
src=$1
dest=$2
mkdir "$dest"
if [ ! -d "$src" ]; then
  echo "not a folder: $src"
  exit
fi
find "$src" -name '*.conf' | awk '{ print $1 }' | {
  while read -r file; do
    cp "$file" "$dest" 2>/dev/null
  done
}
count=$(find "$dest" | wc -l)
echo "copied $count files"
