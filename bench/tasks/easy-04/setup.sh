#!/bin/sh
set -eu
mkdir backups
python3 -I -B - <<'EOF'
import io, tarfile

members = {"public/index.html": b"<h1>Spring sale</h1>\n", "public/robots.txt": b"User-agent: *\n",
           "conf/mime.types": b"types { text/html html; }\n"}
with tarfile.open("backups/site-2024-03-01.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
    for name, data in members.items():
        info = tarfile.TarInfo(name)
        info.size, info.mtime = len(data), 1709251200
        archive.addfile(info, io.BytesIO(data))
EOF
