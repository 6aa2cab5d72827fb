"""Stands in for llama-server and `ollama serve`, and logs how it was started.

It expects one model request, or as many as ENGINE_REQUESTS says.
"""

import json
import os
import sys
import threading
from pathlib import Path

from scripted import DONE, Raw, Server, say


def log(**fields):
    with Path(os.environ["ENGINE_LOG"]).open("a") as file:
        print(json.dumps(fields), file=file)


class Engine(Server):
    def refuse(self, request):
        """Writes the failure to a file, where the test's own process can find it."""
        response = super().refuse(request)
        try:
            self.assert_no_unexpected_request()
        except AssertionError as failure:
            Path(os.environ["ENGINE_LOG"]).with_suffix(".unexpected").write_text(str(failure))
        return response


def reply(request):
    if os.environ.get("ENGINE_HANGS"):
        return Raw([], then="hang")
    return say(request.raw.decode()) if os.environ.get("ENGINE_ECHOES") else DONE


def create(request):
    log(create=request.body)
    store = Path(os.environ["OLLAMA_MODELS"])
    log(blobs=sorted(path.name for path in (store / "blobs").iterdir()))
    (store / "blobs/sha256-model").write_bytes(
        b"tokenizer.ggml.pre\x08\0\0\0\x07\0\0\0\0\0\0\0default, and so on"
    )
    (store / "manifests").mkdir(exist_ok=True)
    manifest = {"config": {"digest": "sha256:config"}, "layers": [{"digest": "sha256:model"}]}
    (store / "manifests/latest").write_text(json.dumps(manifest))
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
        server = Engine(int(os.environ["OLLAMA_HOST"].split(":")[1]))
    elif Path(arguments[arguments.index("--model") + 1]).read_bytes() == b"broken":
        sys.exit("error loading model: bad magic")
    else:
        server = Engine(int(arguments[arguments.index("--port") + 1]))
    server.script(*[reply] * int(os.environ.get("ENGINE_REQUESTS", 1)))
    props = {"default_generation_settings": {"n_ctx": 8192}}
    server.routes = {"/health": {}, "/props": props, "/api/version": {}, "/api/create": create}
    threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1:])
