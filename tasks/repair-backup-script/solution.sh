#!/bin/sh
set -eu
cat > backup.sh <<'EOF'
#!/bin/sh
# Usage: sh backup.sh SRC DEST
# Copies every .conf file under SRC to the same relative path under DEST.
[ -d "$1" ] || { echo "not a folder: $1" >&2; exit 1; }
mkdir -p "$2" || exit 1
dest=$(cd "$2" && pwd)
cd "$1" || exit 1
find . -type f -name '*.conf' | {
  count=0
  while IFS= read -r file; do
    mkdir -p "$dest/${file%/*}" && cp "$file" "$dest/$file" || exit 1
    count=$((count + 1))
  done
  echo "copied $count files"
}
EOF
