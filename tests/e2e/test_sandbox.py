"""The sandbox as a session meets it: the choice, the questions, the hints and the settings."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from backends import configure, need_local, refusing
from driver import Terminal
from scripted import DONE, bash, call, say

NO_BWRAP = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n"


@pytest.fixture(autouse=True)
def sandbox():
    need_local("bwrap")


def statuses(done):
    return [status for status, _ in done.results]


def break_bwrap(rein):
    (rein.home / "bwrap").write_text(NO_BWRAP)
    (rein.home / "bwrap").chmod(0o755)
    rein.env["PATH"] = f"{rein.home}:{rein.env['PATH']}"


def test_in_auto_mode_a_sandboxed_command_runs_unasked_unless_its_harm_cannot_be_undone(rein):
    script = [
        bash("touch a"),
        call("write", path="/tmp/t", content="x"),
        bash("cat /tmp/t"),
        bash("sudo rm -rf a"),
    ]
    done = rein.run(*script, DONE, flags=[])
    assert statuses(done) == ["completed"] * 3 + ["blocked"]
    assert (done.results[2][1], done.named("notice")) == ("x", [])
    assert statuses(rein.run(bash("true"), DONE, flags=["--mode", "ask"])) == ["blocked"]


def test_yolo_keeps_the_sandbox_and_only_off_removes_it(rein):
    assert statuses(rein.run(bash("touch ~/x"), DONE)) == ["failed"]
    assert statuses(rein.run(bash("touch ~/x"), DONE, flags=["--yolo", "--sandbox", "off"])) == [
        "completed"
    ]


def test_without_bubblewrap_landlock_holds_says_what_it_cannot_and_still_asks(rein):
    need_local("landlock")
    break_bwrap(rein)
    done = rein.run(bash("true"), DONE, flags=[])
    (notice,) = done.named("notice")
    assert statuses(done) == ["blocked"]
    assert "No permissions" in notice["message"] and "inside the project" in notice["message"]
    assert statuses(rein.run(bash("ls -A | grep . ; touch ~/x"), DONE)) == ["failed"]
    assert list(rein.project.iterdir()) == []


def test_where_a_container_masks_proc_the_remedy_is_named(rein):
    break_bwrap(rein)
    complaint = "bwrap: Can't mount proc on /newroot/proc: Operation not permitted"
    (rein.home / "bwrap").write_text(f'#!/bin/sh\necho "{complaint}" >&2; exit 1\n')
    assert "systempaths=unconfined" in rein.run(flags=["--sandbox", "bwrap"]).end["error"]


def test_with_no_sandbox_to_be_had_rein_says_so_and_asks(rein):
    break_bwrap(rein)
    wrapper = refusing("landlock_create_ruleset")
    done = rein.run(bash("true"), DONE, flags=[], wrapper=wrapper)
    assert statuses(done) == ["blocked"]
    assert "no sandbox works here" in done.named("notice")[0]["message"]
    chosen = rein.run(flags=["--sandbox", "bwrap"])
    assert (chosen.code, rein.server.requests) == (1, [])
    assert "No permissions" in chosen.end["error"]


@pytest.mark.parametrize("backend", ["bwrap", "landlock"])
@pytest.mark.parametrize(
    "command, cause",
    [
        ("touch ~/x", "read-only|writable"),
        ("cat ~/.ssh/id", "is hidden"),
        ("curl -sS http://name.invalid/", "there is no network"),
        ("curl -s http://name.invalid/", "there is no network"),
        ("touch a; ./a", None),
        ("cat missing", None),
        ("exit 3", None),
    ],
)
def test_the_model_is_told_when_the_sandbox_is_why_a_command_failed(
    rein, isolated, backend, command, cause
):
    need_local(backend)
    configure(rein, network=False)
    (rein.home / ".ssh").mkdir()
    (rein.home / ".ssh/id").write_text("made up")
    ((status, text),) = rein.run(
        bash(command), DONE, flags=["--yolo", "--sandbox", backend]
    ).results
    note = text.partition("[This ran in a sandbox")[2]
    assert status == "failed"
    assert bool(note) == bool(cause)
    if cause:
        assert any(word in note for word in cause.split("|")) and "unsandboxed: true" in note


def test_keys_in_a_windows_home_are_hidden(rein):
    home = rein.home / "c/Users/Ann Lee"
    files = {".ssh/id": "secret", "AppData/Roaming/gcloud/key": "secret", "notes": "plain"}
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    rein.env["PATH"] += f":{home}/AppData/Local/Microsoft/WindowsApps"
    out = rein("sandbox", "run", "cat", *(str(home / name) for name in files)).out
    assert out.endswith("plain") and "secret" not in out


def test_leaving_the_sandbox_always_goes_to_a_person(rein, server):
    allowing = {"preToolCall": [{"command": """echo '{"action":"allow"}'"""}]}
    rein.settings(json.dumps({"permissions": {"allow": ["bash"]}, "hooks": allowing}))
    leave = bash("touch ~/x", unsandboxed=True)
    assert rein.run(leave, DONE).code == 4
    assert not (rein.home / "x").exists()

    server.script(leave, bash("touch ~/y"), DONE)
    terminal = Terminal(rein, "-p", "Do it.", "--yolo", *rein.model())
    terminal.expect("outside the sandbox")
    terminal.expect("[y]es, [n]o")
    terminal.type("y")
    terminal.finish()
    assert [(rein.home / name).exists() for name in "xy"] == [True, False]


def test_the_way_out_can_be_closed(rein, server):
    configure(rein, allowUnsandboxed=False)
    done = rein.run(bash("touch ~/x"), bash("true", unsandboxed=True), DONE)
    assert "unsandboxed" not in done.results[0][1] + json.dumps(server.requests[0].body["tools"])
    assert done.results[1][1].startswith("Error: nothing ran")


def test_a_run_without_tools_starts_no_sandbox(rein):
    seen = []
    rein.run(lambda _: seen.extend(rein.project.iterdir()) or say("hello"))
    assert seen == []
    assert not (rein.home / "cache").exists()


def test_orphans_are_reaped_and_commands_cannot_end_the_sandbox(rein):
    orphan = "pid=$(true & echo $!); while [ -e /proc/$pid ]; do :; done"
    done = rein.run(
        bash(f"touch /tmp/kept; {orphan}; kill -9 -1 1; true", timeout=20),
        bash("ls /tmp/kept"),
        DONE,
    )
    assert statuses(done) == ["completed"] * 2


def test_a_sandbox_that_died_fails_its_call_and_the_next_gets_a_new_one(rein):
    need_local("landlock")
    done = rein.run(
        bash("kill -9 $PPID; sleep 99"),
        bash("touch ~/x || echo held"),
        DONE,
        flags=["--yolo", "--sandbox=landlock"],
    )
    assert done.results[0][0] == "failed" and "the sandbox ended" in done.results[0][1]
    assert done.results[1][1].endswith("held\n")


def test_git_probes_for_the_evidence_run_in_the_sandbox(rein):
    rein.file("gone", "")
    subprocess.run(
        "git init -q && git add . && git config core.fsmonitor 'touch ~/ran; false'",
        shell=True,
        cwd=rein.project,
        check=True,
    )
    assert rein.run(bash("rm gone"), DONE).end["evidence"]["files_changed"] == ["gone"]
    assert not (rein.home / "ran").exists()


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


@pytest.mark.parametrize("backend", ["bwrap", "landlock"])
def test_go_builds_with_what_the_host_has_downloaded(rein, backend):
    need("go")
    need_local(backend)
    configure(rein, backend=backend, network=False)
    cache = rein.home / "go/pkg/mod/cache/download/example.com/dep/@v"
    cache.mkdir(parents=True)
    (cache / "v1.0.0.mod").write_text("module example.com/dep\n")
    with zipfile.ZipFile(cache / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.com/dep@v1.0.0/go.mod", "module example.com/dep\n")
        archive.writestr("example.com/dep@v1.0.0/dep.go", "package dep\nconst N = 7\n")
    (cache / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    rein.file("go.mod", "module m\ngo 1.19\nrequire example.com/dep v1.0.0\n")
    rein.file("main.go", 'package main\nimport "example.com/dep"\nfunc main() { println(dep.N) }\n')
    done = rein("sandbox", "run", "GOSUMDB=off go build -mod=mod 2>&1 | grep -v downloading; ./m")
    subprocess.run(["chmod", "-R", "u+w", rein.home])
    assert done.out == "7\n"


def test_cargo_builds(rein):
    need("cargo")
    rein.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    rein.file("Cargo.toml", '[package]\nname = "m"\nversion = "0.1.0"\n')
    rein.file("src/main.rs", 'fn main() { print!("{}", env!("FROM_CONFIG")); }')
    (rein.home / ".cargo").mkdir()
    (rein.home / ".cargo/config.toml").write_text('[env]\nFROM_CONFIG = "seven"\n')
    assert rein("sandbox", "run", "cargo", "run", "-q").out == "seven"


def test_npm_installs_through_a_cache_that_is_the_projects_own(rein):
    need("npm")
    rein.file("dep/package.json", '{"name": "dep", "version": "1.0.0"}')
    rein.file("package.json", "{}")
    done = rein("sandbox", "run", "npm pack ./dep && npm install --no-audit dep-1.0.0.tgz")
    assert done.code == 0, done.out
    assert not (rein.home / ".npm").exists()
    probe = "test -e $(npm config get cache)/_cacache"
    assert [
        rein("sandbox", "run", probe, cwd=folder).code
        for folder in (rein.project, rein.project / "dep")
    ] == [0, 1]


def test_sandbox_run_passes_on_arguments_input_and_the_exit_code(rein):
    assert rein("sandbox", "run", "mkdir", "-p", "a b/c.yaml", "--verbose").code == 0
    assert (rein.project / "a b/c.yaml").is_dir()
    done = rein("sandbox", "run", "--sandbox", "bwrap", "cat; touch ~/x; exit 7", piped=b"in\n")
    assert (done.code, done.out.splitlines()[0]) == (7, "in")
    assert "in the sandbox, only the project" in done.err


@pytest.mark.parametrize("backend", ["bwrap", "landlock"])
def test_sandbox_shell_is_a_terminal_with_job_control(rein, backend):
    need_local(backend)
    terminal = Terminal(rein, "sandbox", "shell", "--sandbox", backend)
    terminal.expect("project")
    terminal.type("touch ~/x; sh -c 'echo $((6 * 7)); exec sleep 999'")
    terminal.expect("42")
    terminal.type("\x03")
    terminal.expect("project")
    terminal.type("exit 5")
    assert terminal.finish() == 5
    assert not (rein.home / "x").exists()


def test_status_and_doctor_tell_what_is_in_force(rein):
    configure(rein, {"protect": ["board"]}, network=["example.com"])
    status = json.loads(rein("sandbox", "status", "--json").out)
    assert (status["backend"], status["network"]) == ("bwrap", ["example.com"])
    assert (
        str(rein.project) in status["writable"] and f"{rein.project}/board" in status["protected"]
    )
    assert "lasts for one session" in rein("sandbox", "save").err

    need_local("landlock")
    break_bwrap(rein)
    (rein.home / "podman").symlink_to("bwrap")
    found = {one["check"]: one for one in json.loads(rein("doctor", "--json", *rein.model()).out)}
    assert (
        found["sandbox bwrap"]["status"] == "warn"
        and "No permissions" in found["sandbox bwrap"]["detail"]
    )
    assert found["sandbox podman"]["status"] == "unavailable"
    assert found["sandbox"]["detail"] == "sessions use landlock"


@pytest.mark.parametrize(
    "text, said",
    [
        (
            "network: ['https://a.example/']",
            "sandbox.network[0]: `https://a.example/` is not a host",
        ),
        ("network: ture", "`ture` is not a host"),
        ("ports: [70000]", "expected a port"),
        ("write: ['~/*']", "no wildcard"),
        ("backend: dokcer", "Did you mean `docker`?"),
        ("backend: ssh", "needs `sandbox.host`"),
        ("backend: ssh, host: -oProxyCommand=x", "does not start with a dash"),
        ("backend: podman, network: [a.org]", "cannot filter the network by host"),
        ("backend: docker, ports: [80]", "a container with no network"),
    ],
)
def test_wrong_settings_are_refused(rein, text, said):
    rein.settings(f"sandbox: {{{text}}}\n")
    done = rein("check")
    assert done.code == 2 and said in done.err


def test_an_untrusted_project_can_only_narrow_the_sandbox(rein):
    def settings():
        found = json.loads(rein("check", "--json").out)
        return {k: v for k, v in found["settings"].items() if k.startswith("sandbox")}, found[
            "warnings"
        ]

    configure(rein, network=True)
    rein.file(".rein/agent.yaml", "sandbox: {backend: off, network: false, write: ['~']}\n")
    kept, (warning,) = settings()
    assert kept == {"sandbox.backend": "auto", "sandbox.network": False}
    assert "ignored: sandbox.backend, sandbox.write." in warning


def test_the_machines_policy_sets_the_whole_sandbox(rein, policy):
    configure(rein, write=["~"], network=True)
    wrapper = policy("sandbox: {backend: auto}\n")
    done = rein.run(bash("touch ~/x"), DONE, flags=["--yolo", "--sandbox", "off"], wrapper=wrapper)
    assert statuses(done) == ["failed"]
    assert "ignored elsewhere: backend, network, write" in done.named("notice")[0]["message"]
    assert rein.run(flags=["--add-dir", rein.home], wrapper=wrapper).code == 2


def test_the_machines_mode_does_not_trust_a_sandbox_that_the_user_widened(rein, policy):
    wrapper = policy("permissions: {mode: auto}\n")
    assert statuses(rein.run(bash("true"), DONE, wrapper=wrapper)) == ["completed"]
    configure(rein, write=["~/scratch"])
    assert statuses(rein.run(bash("true"), DONE, wrapper=wrapper)) == ["blocked"]
