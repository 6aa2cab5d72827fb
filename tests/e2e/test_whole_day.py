"""A day's work with default settings and real tools, from an empty folder to a push."""

import os
import shutil
import urllib.request
from pathlib import Path

import pytest

import indexes
from answering import notice_with, on_host, work
from backends import free_port, need_local
from scripted import bash, call


def the_day(port, branch):
    return [
        bash("npm create --yes app ."),
        bash(
            "git init -qb main && git config user.name Test && git config user.email t@example.com"
        ),
        bash("npm install seven | tail -2"),
        bash("/usr/bin/python3 -m venv .venv && .venv/bin/pip install -q seven"),
        bash(".venv/bin/python -c 'import seven; assert seven.N == 7'"),
        bash("go mod init app && go get example.com/seven && go list example.com/seven"),
        bash("cargo init -q --name app && cargo add -q --registry local seven && cargo check -q"),
        bash(f"PORT={port} npm run dev", background=True),
        bash(f"until curl -s localhost:{port}; do sleep 0.05; done"),
        call("fetch", url=f"http://localhost:{port}/"),
        bash(f"git switch -qc {branch} && git add -A && git commit -qm 'Start the app'"),
        bash("git remote add origin ~/remote.git"),
        bash(f"git push -u origin {branch}"),
    ]


def test_the_first_day_costs_one_answer_for_each_thing_and_the_second_none(
    rein, rpc, serve, plain, isolated
):
    need_local("bwrap")
    if not all(map(shutil.which, ["npm", "go", "cargo"])):
        pytest.skip("needs npm, Go and Cargo")
    for index in (indexes.serve_npm, indexes.serve_pip, indexes.serve_go, indexes.serve_cargo):
        rein.env |= index(serve())
    rein.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    if os.geteuid() == 0:  # A user without privileges, who can still read root's toolchains.
        rein.wrapper = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    on_host(rein, "git init -q --bare ~/remote.git")
    port = free_port()

    for branch, answer in [("first", "always"), ("second", None)]:
        client = rpc()
        script = the_day(port, branch)
        turn = work(client, *script[:10], answer=answer)
        if answer and not any("for your browser" in prompt for prompt in turn.prompts):
            turn.questions.append(offer := client.event("ask"))
            client.command("answer", ask_id=offer["ask_id"], decision=answer)
        notice_with(client, f"http://127.0.0.1:{port}")
        assert urllib.request.urlopen(f"http://127.0.0.1:{port}").read() == b"served 7"
        rest = work(client, *script[10:], answer=answer)
        client.finish()

        assert turn.statuses + rest.statuses == ["completed"] * len(script), (
            turn.results + rest.results
        )
        assert turn.results[-1][1] == "served 7"
        # Four indexes, the port and the push.
        assert len(turn.questions + rest.questions) == (6 if answer else 0)
        outside = [one["tool_args"] for one in client.events("tool_result")]
        assert not any(one.get("unsandboxed") for one in outside)
        assert on_host(rein, f"git -C ~/remote.git log --format=%s {branch}") == "Start the app\n"
        assert not {".npm", ".cache", ".cargo", "go"} & set(os.listdir(rein.home))
        shutil.rmtree(rein.project)
        rein.project.mkdir()
