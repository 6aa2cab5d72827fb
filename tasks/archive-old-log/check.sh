#!/bin/sh
python_check <<'EOF'
def check():
    need(text("archive/service.log") == "started\nlistening on 8080\nstopped", "archive/service.log does not hold the old log")
    need(text("service.log") == "", "service.log is not empty")
EOF
