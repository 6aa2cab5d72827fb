#!/bin/sh
python_check <<'EOF'
import os, tarfile

def check():
    want = ["id,sensor,value", "1,roof,18.5", "2,cellar,11.0", "3,shed,14.2", "9,roof,19.1", "10,cellar,10.8", "21,shed,13.9", "100,roof,17.7"]
    need(text("combined.csv").splitlines() == want, "combined.csv has the wrong rows or order")
    with tarfile.open("readings.tar.gz") as archive:
        names = {os.path.basename(n) for n in archive.getnames()}
    inside = {"roof.csv", "cellar.csv", "shed.csv", "about.txt"}
    need(inside <= names, "the archive was changed")
    need(not inside & {os.path.basename(p) for p in tree(".")}, "extracted files were left behind")
EOF
