#!/bin/sh
set -eu
cat > pages.py <<'EOF'
import re

PAGE = r"([0-9]+|last)"
ITEM = re.compile(rf"(!)?\s*{PAGE}?\s*(?:(-)\s*{PAGE}?\s*(?:/\s*([0-9]+))?)?")


def parse_pages(spec, total):
    chosen, dropped = [], []
    for item in spec.split(","):
        match = ITEM.fullmatch(item.strip())
        if not match or not (match[2] or match[4]):
            raise ValueError(item)
        ends = (match[2] or "1", (match[4] or "last") if match[3] else match[2])
        first, last = (total if end == "last" else int(end) for end in ends)
        step = int(match[5] or 1)
        if step < 1 or not (1 <= first <= total and 1 <= last <= total):
            raise ValueError(item)
        way = 1 if first <= last else -1
        (dropped if match[1] else chosen).extend(range(first, last + way, step * way))
    return [p for p in dict.fromkeys(chosen or range(1, total + 1)) if p not in dropped]


def format_pages(pages):
    runs = []
    for page in sorted(set(pages)):
        if runs and runs[-1][-1] == page - 1:
            runs[-1].append(page)
        else:
            runs.append([page])
    return ",".join(f"{r[0]}-{r[-1]}" if len(r) > 2 else ",".join(map(str, r)) for r in runs)
EOF
