"""Stands in for llama-server and `ollama serve`, and logs how it was started."""

import json
import os
import sys
import threading
from pathlib import Path

from scripted import Raw, Server, say


def log(**fields):
    with Path(os.environ["ENGINE_LOG"]).open("a") as file:
        print(json.dumps(fields), file=file)


def create(request):
    log(create=request.body)
    store = Path(os.environ["OLLAMA_MODELS"])
    log(blobs=sorted(path.name for path in (store / "blobs").iterdir()))
    (store / "blobs/sha256-model").write_bytes(
        b"tokenizer.ggml.pre\x08\0\0\0\x07\0\0\0\0\0\0\0default, and so on"
    )
    (store / "manifests").mkdir(exist_ok=True)
    (store / "manifests/latest").write_text("sha256:model")
    return {"status": "success"}


def main(arguments):
    if arguments == ["--version"]:
        return
    if "/dev/null" in arguments:
        features = "SSE3 = 1" if os.environ.get("ENGINE_SLOW") else "SSE3 = 1 | AVX2 = 1"
        sys.exit(f"system_info: n_threads = 2 | CPU : {features} |")
    log(
        pid=os.getpid(),
        parent=os.getppid(),
        arguments=arguments,
        key=os.environ.get("LLAMA_API_KEY"),
    )
    if pipe := os.environ.get("ENGINE_WAITS_FOR"):
        Path(pipe).read_bytes()
    if arguments == ["serve"]:
        server = Server(int(os.environ["OLLAMA_HOST"].split(":")[1]))
    elif Path(arguments[arguments.index("--model") + 1]).read_bytes() == b"broken":
        sys.exit("error loading model: bad magic")
    else:
        server = Server(int(arguments[arguments.index("--port") + 1]))
    if os.environ.get("ENGINE_HANGS"):
        server.script(Raw([], then="hang"))
    if os.environ.get("ENGINE_ECHOES"):
        server.script(*[lambda request: say(request.raw.decode())] * 10)
    props = {"default_generation_settings": {"n_ctx": 8192}}
    server.routes = {"/health": {}, "/props": props, "/api/version": {}, "/api/create": create}
    threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1:])
