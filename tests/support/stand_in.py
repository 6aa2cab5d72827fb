#!/usr/bin/python3
"""Stands in for kubectl and multipass: it records each command line, and runs `exec` right here.

Its state lies in the folder that STAND_IN names.
"""

import json
import os
import shutil
import sys
from pathlib import Path

state = Path(os.environ["STAND_IN"])
words = sys.argv[1:]
entry = {"argv": words}
if "--filename=-" in words:
    entry["stdin"] = json.load(sys.stdin)
with (state / "log").open("a") as log:
    log.write(json.dumps(entry) + "\n")

machines = state / "machines"
machines.mkdir(exist_ok=True)
verb = next(word for word in words if not word.startswith("-"))

if verb == "exec":
    if (state / "unreachable").exists():
        sys.exit("error: the server is unreachable")
    command = words[words.index("--") + 1 :]
    os.execvpe(command[0], command, {"PATH": f"{state}/far-bin:/usr/bin:/bin", "HOME": str(state)})
elif verb == "config":
    print("some-context\nsome-namespace", end="")
elif verb == "get":
    print((state / "phase").read_text() if (state / "phase").exists() else "Running")
elif verb == "wait" and (state / "phase").exists():
    sys.exit("error: timed out waiting for the condition")
elif verb == "list" and "--snapshots" in words:
    info = {one.name: {s.name: {} for s in one.glob("snapshots/*")} for one in machines.iterdir()}
    print(json.dumps({"errors": [], "info": info}))
elif verb == "list":
    found = [{"name": one.name, "state": (one / "state").read_text()} for one in machines.iterdir()]
    print(json.dumps({"list": found}))
elif verb in ("launch", "start", "stop"):
    machine = machines / words[2 if verb == "launch" else 1]
    machine.mkdir(exist_ok=True)
    (machine / "state").write_text("Stopped" if verb == "stop" else "Running")
elif verb == "snapshot":
    (machines / words[-1] / "snapshots" / words[2]).mkdir(parents=True)
elif verb == "delete":
    shutil.rmtree(machines / words[-1], ignore_errors=True)
