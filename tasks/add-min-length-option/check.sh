#!/bin/sh
python_check <<'EOF'
import os, sys, tempfile

def check():
    kept("sample.txt", "b1922952e55eb12a")
    with tempfile.TemporaryDirectory() as tmp:
        path = os.path.join(tmp, "words.txt")
        with open(path, "w") as f:
            f.write("a a a a a Ox ox, ox ox! fig fig Fig plum plum. cherry\n")
        full = ["a 5", "ox 4", "fig 3", "plum 2", "cherry 1"]
        for args, want in (("", full), ("--top 2", full[:2]), ("--min-length 3", full[2:]),
                           ("--min-length 3 --top 2", full[2:4]), ("--min-length 9", [])):
            done = run(sys.executable, "wordfreq.py", path, *args.split())
            need(done.returncode == 0 and done.stdout.rstrip().splitlines() == want, f"wrong output with {args or 'no options'}")
EOF
