"""The diff in the result of a command."""

import pytest

from scripted import DONE, bash, call

pytestmark = pytest.mark.usefixtures("plain")


@pytest.fixture(params=["auto", "off"])
def diffs(request, rein):
    """With a sandbox the changes are traced, and without one they are found by comparing."""
    rein.flags += ["--sandbox", request.param]
    return lambda *calls: [e.get("diff", "") for e in rein.run(*calls, DONE).named("tool_result")]


def changed_lines(diff):
    marked = [line for line in diff.splitlines() if line[:1] in "+-"]
    return [line for line in marked if line[:3] not in ("+++", "---")]


def files(diff):
    return [line.split(" b/")[1] for line in diff.splitlines() if line.startswith("diff --git")]


def test_each_command_shows_only_its_own_change(rein, diffs, server):
    rein.file("a", "1\n")
    found = diffs(
        bash("echo 2 > a"),
        bash("echo 3 > a"),
        call("write", path="b", content="x\n"),
        bash("cat a; touch a; cp a c; mv c a"),
        bash("rm a; echo y >> b; false"),
    )
    assert found[0] == "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\n"
    assert [changed_lines(one) for one in found[1:]] == [["-2", "+3"], ["+x"], [], ["-3", "+y"]]
    assert (found[3], "deleted file" in found[4]) == ("", True)
    assert b"diff --git" not in server.requests[-1].raw


def test_ignored_and_generated_files_are_left_out(rein, diffs):
    rein.file(".gitignore", "*.log\n!keep.log\n/out/\ndocs/**/gen\n")
    rein.file("sub/.gitignore", "local\n!also.log\n")
    shown = ["keep.log", "local", "sub/also.log", "sub/out/a"]
    left = ["a.log", "out/keep.log", "docs/gen", "docs/a/b/gen/c", "sub/local", "node_modules/x"]
    script = "".join(f"mkdir -p $(dirname {name}); echo x > {name}; " for name in shown + left)
    assert files(diffs(bash(script))[0]) == shown


def test_secrets_are_redacted_and_hidden_files_are_left_out(rein, diffs):
    rein.env["OPENAI_API_KEY"] = "sk-not-a-real-key"
    rein.settings("contextWindow: 100000\npermissions: {deny: ['read(*.private)']}\n")
    rein.file("config", "sk-not-a-real-key\n")
    (diff,) = diffs(bash("echo more >> config; e=priv; echo hush > a.${e}ate"))
    assert (files(diff), " [redacted]\n+more" in diff) == (["config"], True)


def test_secrets_that_a_script_generates_are_not_shown(rein, diffs):
    key = "-----BEGIN PRIVATE KEY-----\\nhush\\n"
    rein.file("setup.sh", f"mkdir app; echo TOKEN=hush > app/.env; printf -- '{key}' > tls")
    (diff,) = diffs(bash("sh setup.sh"))
    assert (files(diff), "hush" in diff) == (["app/.env", "tls"], False)


def test_a_large_change_is_bounded(rein, diffs):
    script = "printf 'a\\0' > bin; seq 300000 > huge; seq 50000 > long; "
    (diff,) = diffs(bash(script + "for n in $(seq 500); do seq 40 > many$n; done"))
    assert len(diff) < 50_000 and files(diff)[:4] == ["bin", "huge", "long", "many1"]
    for sign in ("Binary files differ", "too large to compare", "more lines.]"):
        assert sign in diff
    assert diff.endswith(f"[Not shown: {503 - len(files(diff))} more files.]\n")
