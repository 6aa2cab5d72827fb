#!/bin/sh
python_check <<'EOF'
def check():
    m = load("settings")
    need(m.TIMEOUT_SECONDS == 90, "TIMEOUT_SECONDS is not 90")
    need((m.HOST, m.PORT, m.KEEP_DAYS) == ("localhost", 8300, 30), "another setting was changed")
EOF
