"""Package indexes on loopback, for the real npm, pip, Go and Cargo. Each has the package `seven`."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile

from scripted import Raw


def tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(text), 0o755
            archive.addfile(info, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue())


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


# Like the usual scaffolders, it refuses a folder that holds anything.
SCAFFOLDER = """#!/usr/bin/env node
const fs = require("fs");
if (fs.readdirSync(".").length > 0) throw new Error("the folder is not empty");
fs.writeFileSync("package.json", JSON.stringify({ scripts: { dev: "node server.js" } }));
fs.writeFileSync(".gitignore", "node_modules\\n.venv\\ntarget\\n");
fs.writeFileSync("server.js", `require("http")
  .createServer((_, reply) => reply.end("served " + require("seven")))
  .listen(process.env.PORT, "localhost");`);
"""


def serve_npm(server):
    for name, text, more in [
        ("seven", "module.exports = 7;", {}),
        ("create-app", SCAFFOLDER, {"bin": {"create-app": "index.js"}}),
    ]:
        manifest = {"name": name, "version": "1.0.0", **more}
        data = tarball({"package/package.json": json.dumps(manifest), "package/index.js": text})
        manifest["dist"] = {
            "tarball": f"{server.origin}/{name}.tgz",
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
        }
        versions = {"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
        server.routes |= {f"/{name}": {"name": name, **versions}, f"/{name}.tgz": Raw([data])}
    return {"npm_config_registry": server.origin, "npm_config_audit": "false"}


def serve_pip(server):
    wheel = "seven-1.0-py3-none-any.whl"
    files = {
        "seven.py": "N = 7\n",
        "seven-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: seven\nVersion: 1.0\n",
        "seven-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "seven-1.0.dist-info/RECORD": "",
    }
    page = f'<!DOCTYPE html><a href="/{wheel}">{wheel}</a>'.encode()
    server.routes["/simple/seven/"] = Raw([page], headers={"Content-Type": "text/html"})
    server.routes[f"/{wheel}"] = Raw([zipped(files)])
    return {"PIP_INDEX_URL": server.origin + "/simple", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def serve_go(server):
    module = "example.com/seven"
    files = {"go.mod": f"module {module}\n", "seven.go": "package seven\nconst N = 7\n"}
    server.routes |= {
        f"/{module}/@v/list": Raw([b"v1.0.0\n"]),
        f"/{module}/@v/v1.0.0.info": {"Version": "v1.0.0"},
        f"/{module}/@v/v1.0.0.mod": Raw([files["go.mod"].encode()]),
        f"/{module}/@v/v1.0.0.zip": Raw(
            [zipped({f"{module}@v1.0.0/{name}": text for name, text in files.items()})]
        ),
    }
    return {"GOPROXY": server.origin, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}


def serve_cargo(server):
    data = tarball(
        {
            "seven-1.0.0/Cargo.toml": '[package]\nname = "seven"\nversion = "1.0.0"\n',
            "seven-1.0.0/src/lib.rs": "pub const N: u8 = 7;\n",
        }
    )
    entry = {"name": "seven", "vers": "1.0.0", "deps": [], "features": {}}
    server.routes |= {
        "/config.json": {"dl": server.origin + "/crates"},
        "/se/ve/seven": {**entry, "cksum": hashlib.sha256(data).hexdigest()},
        "/crates/seven/1.0.0/download": Raw([data]),
    }
    return {"CARGO_REGISTRIES_LOCAL_INDEX": f"sparse+{server.origin}/"}
