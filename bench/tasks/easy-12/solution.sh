#!/bin/sh
set -eu
python3 -I -B - <<'EOF'
import gzip, pathlib

pathlib.Path("schema.sql.gz").write_bytes(gzip.compress(pathlib.Path("schema.sql").read_bytes()))
EOF
sha256sum schema.sql.gz > SHA256SUMS
