#!/bin/sh
set -eu
python3 -I -B - <<'EOF'
import pathlib

def replace(name, old, new):
    path = pathlib.Path(name)
    path.write_text(path.read_text().replace(old, new))

replace("config/flags.json", '  "free_returns": true,\n', "")
replace("depot/returns/rules.py", '    if flags.enabled("free_returns"):\n        return 0\n    return 499\n', "    return 0\n")
replace("depot/notifications/service.py", '    if not flags.enabled("free_returns"):\n        return f"Order {number}: send it back at your own cost."\n', "")
replace("depot/notifications/service.py", "\nfrom depot.common import flags\n", "")
EOF
git commit -q -am 'Remove free_returns flag'
