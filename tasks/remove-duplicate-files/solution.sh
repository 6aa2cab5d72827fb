#!/bin/sh
set -eu
python3 -B - <<'EOF'
from pathlib import Path
paths = sorted(str(p) for p in Path("store").rglob("*") if p.is_file())
safe = [p for p in paths if p.startswith("store/originals/")]
seen = {Path(p).read_bytes() for p in safe}
with open("removed.txt", "w") as out:
    for p in paths:
        data = Path(p).read_bytes()
        if p not in safe and data in seen:
            Path(p).unlink()
            print(p, file=out)
        seen.add(data)
EOF
