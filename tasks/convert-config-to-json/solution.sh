#!/bin/sh
set -eu
cat > config.json <<'EOF'
{
  "server": {"host": "localhost", "port": 8080, "secure": false},
  "jobs": {"workers": 4, "queue": "default"}
}
EOF
cat > app.py <<'EOF'
import json

with open("config.json", encoding="utf-8") as source:
    config = json.load(source)
server, jobs = config["server"], config["jobs"]
scheme = "https" if server["secure"] else "http"
print(f"{scheme}://{server['host']}:{server['port']}")
print(f"{jobs['workers']} workers on {jobs['queue']}")
EOF
rm config.ini
