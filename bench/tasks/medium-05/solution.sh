#!/bin/sh
set -eu
python3 -I -B - <<'EOF'
import pathlib, re

for path in pathlib.Path("packages").rglob("*.js"):
    if "vendor" not in path.parts:
        path.write_text(re.sub(r"\A(// Copyright \d{4})(-\d{4})?", r"\1-2025", path.read_text()))
EOF
