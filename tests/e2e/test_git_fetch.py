"""A fetch with the user's keys costs one answer, and only its connection is made on the host."""

import base64
import os
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from answering import GIT, on_host, slash, work
from backends import Sshd, configure, need_local
from scripted import DONE, bash


@pytest.fixture(autouse=True)
def commit(rein, plain, isolated):
    """Adds a commit to the remote."""
    need_local("bwrap")
    on_host(rein, "git init -qb main ~/theirs && head -c 3000000 /dev/urandom >~/theirs/large")

    def add(message):
        on_host(rein, f"cd ~/theirs && git add . && {GIT} commit -qm {message} --allow-empty")

    add("first")
    return add


@pytest.fixture
def ssh(rein):
    with closing(Sshd(rein.home / ".ssh")) as sshd:
        on_host(rein, f"git config --global core.sshCommand 'ssh -F {sshd.folder}/config'")
        yield sshd


@pytest.fixture
def over_ssh(rein, ssh):
    return f"far:{rein.home}/theirs"


@pytest.fixture
def over_ssh_with_port(rein, ssh):
    with open(ssh.folder / "sshd_config", "a") as config:
        config.write("AcceptEnv GIT_PROTOCOL\n")
    return f"ssh://far:{ssh.port}{rein.home}/theirs"


@pytest.fixture
def over_http(rein):
    """git's own HTTP server. It wants a password unless the path starts with /public."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            password = "Basic " + base64.b64encode(b"me:secret").decode()
            if not path.startswith("/public") and self.headers["Authorization"] != password:
                self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=x\r\n\r\n")
                return
            env = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(rein.home),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
                "PATH_INFO": path.removeprefix("/public"),
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
            }
            reply = subprocess.check_output(["git", "http-backend"], input=body, env=env)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        configure(rein, network=[host])
        (rein.home / ".git-credentials").write_text(f"http://me:secret@{host}\n")
        on_host(rein, "git config --global credential.helper store")
        yield f"http://{host}/theirs"
        server.shutdown()


@pytest.mark.parametrize("remote", ["over_ssh", "over_ssh_with_port", "over_http"])
def test_one_answer_covers_clone_pull_and_fetch(rein, rpc, commit, request, remote):
    url = request.getfixturevalue(remote)
    turn = work(rpc(), bash(f"git clone -q {url} . && git log --format=%s"), answer="always")
    assert turn.results == [("completed", "first\n")]
    assert [f"fetch from {url}, with your keys" in prompt for prompt in turn.prompts] == [True]

    commit("second")
    hook = "#!/bin/sh\ntouch merged; cat ~/.ssh/user ~/.git-credentials 2>&-; touch ~/x 2>&-\n"
    rein.file(".git/hooks/post-merge", hook).chmod(0o755)
    client = rpc()
    lines = "git pull -q && git log -1 --format=%s", "timeout 60 git fetch -q && git remote -v"
    pulled, fetched = work(client, *map(bash, lines)).results
    assert pulled == ("completed", "second\n")
    assert fetched == ("completed", f"origin\t{url} (fetch)\norigin\t{url} (push)\n")
    assert (rein.project / "merged").exists() and not (rein.home / "x").exists()

    slash(client, f"/permissions revoke pull({url})")
    ((status, text),) = work(client, bash("git fetch"), answer="deny").results
    assert status == "failed" and "the user declined the fetch" in text


def test_a_submodule_asks_only_for_its_keys(rein, rpc, over_ssh):
    on_host(rein, "git init -q")
    line = f"git submodule -q add {over_ssh} sub && git submodule update --remote && ls sub"
    turn = work(rpc(), bash(line), answer="always")
    assert (turn.results, len(turn.questions)) == ([("completed", "large\n")], 1)


def test_a_fetch_from_a_script_asks_too(rein, rpc, over_ssh):
    rein.file("get", f"git -c advice.detachedHead=false clone -q {over_ssh} lib && ls lib")
    turn = work(rpc(), bash("sh get"), answer="allow")
    assert (turn.results, len(turn.questions)) == ([("completed", "large\n")], 1)


def test_a_public_remote_needs_no_keys(rpc, over_http):
    line = f"git clone -q {over_http.replace('/theirs', '/public/theirs')} ."
    assert work(rpc(), bash(line)).statuses == ["completed"]


@pytest.mark.parametrize("remote", ["over_ssh", "over_http"])
def test_the_right_to_fetch_is_no_right_to_push(rein, rpc, request, remote):
    url = request.getfixturevalue(remote)
    client = rpc()
    work(client, bash(f"git clone -q {url} ."), answer="always")
    turn = work(client, bash(f"git fetch && git -c a.b=c push {url} main:new"))
    assert turn.statuses == ["failed"] and "new" not in on_host(rein, "git -C ~/theirs branch")


def test_the_remotes_error_is_shown(rpc, over_ssh):
    ((status, text),) = work(rpc(), bash(f"git clone {over_ssh}-gone ."), answer="allow").results
    assert status == "failed" and "does not appear to be a git repository" in text


def test_with_nobody_to_ask_or_no_way_out_no_key_is_used(rein, rpc, ssh, over_ssh):
    clone = bash(f"git clone {over_ssh} .")
    ((status, text),) = rein.run(clone, DONE).results
    assert status == "failed" and "only if the user can be asked" in text
    configure(rein, allowUnsandboxed=False)
    assert (work(rpc(), clone).statuses, ssh.connections) == (["failed"], [])
