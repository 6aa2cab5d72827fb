#!/bin/sh
set -eu
cat > conf/merge.py <<'EOF'
from copy import deepcopy


def merge(base, extra):
    result = deepcopy(base)
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merge(result[key], value)
        elif value is not None:
            result[key] = deepcopy(value)
    return result
EOF
sed 's/name.lstrip(PREFIX)/name[len(PREFIX):]/' conf/env.py > edit.tmp
mv edit.tmp conf/env.py
sed 's/return bool(raw)/return raw.lower() == "true"/' conf/env.py > edit.tmp
mv edit.tmp conf/env.py
