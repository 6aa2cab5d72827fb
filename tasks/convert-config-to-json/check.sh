#!/bin/sh
python_check <<'EOF'
import json, os, shutil, sys, tempfile

def check():
    need(not os.path.exists("config.ini"), "config.ini is still there")
    data = json.loads(text("config.json"))
    need(data == {"server": {"host": "localhost", "port": 8080, "secure": False}, "jobs": {"workers": 4, "queue": "default"}}
         and data["server"]["secure"] is False, "config.json has wrong values or types")
    other = {"server": {"host": "box", "port": 81, "secure": True}, "jobs": {"workers": 9, "queue": "slow"}}
    with tempfile.TemporaryDirectory() as tmp:
        work = shutil.copytree(".", tmp + "/work")
        for config, want in ((data, "http://localhost:8080\n4 workers on default"), (other, "https://box:81\n9 workers on slow")):
            with open(work + "/config.json", "w") as f:
                json.dump(config, f)
            need(run(sys.executable, "app.py", cwd=work).stdout.rstrip() == want, "app.py does not print the settings from config.json")
EOF
