#!/bin/sh
set -eu
sed 's/^USER_AGENT/import time\
\
USER_AGENT/' net.py > edit.tmp
mv edit.tmp net.py
cat >> net.py <<'EOF'


def retry(func, attempts=3, delay=0.5, sleep=time.sleep):
    for attempt in range(attempts - 1):
        try:
            return func()
        except (ConnectionError, TimeoutError):
            sleep(delay * 2**attempt)
    return func()
EOF
