#!/bin/sh
set -eu
cat > slug.py <<'EOF'
"""Turns titles into URL slugs."""

import re
import sys

MAX_LENGTH = 60


def slugify(title):
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")[:MAX_LENGTH]


def permalink(title):
    return f"/posts/{slugify(title)}/"


if __name__ == "__main__":
    print(slugify(sys.argv[1]))
EOF
