#!/bin/sh
python_check <<'EOF'
import os, tempfile

def check():
    kept("sample/app.conf", "45f8c837b798c2c3")
    kept("sample/db/app.conf", "6ad94fdb8df51cca")
    kept("sample/readme.txt", "d25bd38a7617f6a8")
    script = os.path.abspath("backup.sh")
    with tempfile.TemporaryDirectory() as tmp:
        os.chdir(tmp)
        want = {"a.conf": "1", "two words.conf": "2", "x/a.conf": "3", "x/y z/b.conf": "4", ".hidden.conf": "5", "old.conf/c.conf": "6"}
        for name, content in {**want, "skip.txt": "7", "old.conf/skip.txt": "8"}.items():
            os.makedirs(os.path.dirname("my src/" + name), exist_ok=True)
            with open("my src/" + name, "w") as f:
                f.write(content)
        os.mkdir("empty")
        for src, dest in (("my src", "new/my dest"), (tmp + "/my src/", "other")):
            done = run("sh", script, src, dest)
            need(done.returncode == 0, "backup.sh fails on a valid folder")
            need({os.path.relpath(p, dest): text(p) for p in tree(dest)} == want, "the backup does not hold exactly the .conf files at their relative paths")
            need(done.stdout.split() == ["copied", "6", "files"], "backup.sh does not print the right count")
        need(len(tree("my src")) == 8, "backup.sh changed its source folder")
        done = run("sh", script, "empty", "out")
        need(done.returncode == 0 and done.stdout.split() == ["copied", "0", "files"], "an empty source is mishandled")
        done = run("sh", script, "absent", "never")
        need(done.returncode == 1 and done.stderr and not os.path.exists("never"), "a missing source is mishandled")
EOF
