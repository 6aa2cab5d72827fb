#!/bin/sh
set -eu
mkdir shareable
python3 -I -B - <<'EOF'
import json, pathlib

for path in pathlib.Path("events").glob("*.jsonl"):
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for record in records:
        for field in ("email", "ip"):
            record.get("user", {}).pop(field, None)
    pathlib.Path("shareable", path.name).write_text("".join(json.dumps(r) + "\n" for r in records))
EOF
