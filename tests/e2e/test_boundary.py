"""What the sandbox on this machine lets through, as root and as an ordinary user."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from backends import configure, landlock_version, need_local, refusing
from driver import Rein, Terminal, assert_no_sanitizer_report
from scripted import DONE, bash, call

NOBODY = 65534
GIT = "git -c user.name=test -c user.email=test@example.com"
bwrap_only = pytest.mark.parametrize("backend", ["bwrap"])


class AsUser(Rein):
    """Runs rein as `user`, who is given all that the test has made so far."""

    user = None

    def hand_over(self):
        if self.user is not None:
            subprocess.run(
                ["chown", "-hR", f"{self.user}:{self.user}", self.home.parent], check=True
            )

    def start(self, *args, **options):
        self.hand_over()
        return super().start(
            *args,
            user=self.user,
            group=self.user,
            extra_groups=None if self.user is None else [],
            **options,
        )

    def host(self, line):
        """A shell line outside the sandbox."""
        self.hand_over()
        return subprocess.check_output(
            line,
            shell=True,
            cwd=self.project,
            env=self.env,
            user=self.user,
            group=self.user,
            text=True,
        )

    def inside(self, line, **options):
        return self("sandbox", "run", line, **options)

    def passing(self, *lines):
        """Those of the lines that succeed in the sandbox."""
        return [line for line in lines if self.inside(line).code == 0]


@pytest.fixture(params=["bwrap", "landlock"])
def backend(request):
    return request.param


@pytest.fixture(params=["root", "user"])
def rein(request, server, backend):
    need_local(backend)
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root")
    # pytest's own folders, and perhaps the build's, are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        driver = AsUser(Path(folder).resolve(), server)
        driver.env["REIN_HOME"] = str(driver.home / "rein")
        driver.env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
        (driver.home / "rein").mkdir()
        (driver.home / "agent.yaml").write_text("")
        (driver.home / "rein/agent.yaml").symlink_to("../agent.yaml")
        configure(driver, backend=backend)
        if request.param == "user" and os.geteuid() == 0:
            driver.user = NOBODY
            driver.binary = shutil.copy(driver.binary, folder)
            driver.env["TSAN_OPTIONS"] = driver.env["ASAN_OPTIONS"]
        yield driver
        assert_no_sanitizer_report(Path(folder))


def home_file(rein, name, text="made up for this test"):
    path = rein.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_only_the_project_a_private_temporary_folder_and_named_folders_are_writable(rein):
    home_file(rein, "notes")
    configure(rein, write=["~/scratch"])
    allowed = [
        "mkdir -p a/b && touch a/b/c && mv a/b/c a && ln a/c d",
        "touch $TMPDIR/t",
        "touch ~/scratch/s",
        "cat ~/notes",
        "echo >/dev/null",
    ]
    refused = [
        "touch ../beside",
        "echo >>~/notes",
        "rm ~/notes",
        "truncate -s0 ~/notes",
        "ln ~/notes hard && echo >>hard",
        "ln -s ~ soft && touch soft/x",
    ]
    assert rein.passing(*allowed, *refused) == allowed
    assert (rein.home / "notes").read_text() == "made up for this test"
    temporary = rein.inside("test ! -e $TMPDIR/t && mktemp").out.strip()
    assert temporary and not Path(temporary).exists()


def test_credentials_and_reins_state_are_hidden_unless_named(rein):
    for name in (
        ".ssh/id",
        ".aws/credentials",
        ".netrc",
        ".npmrc",
        "rein/state/trust",
        "elsewhere/key",
        "moved/config",
    ):
        home_file(rein, name)
    rein.env |= {
        "GITHUB_TOKEN": "made-up",
        "GH_TOKEN": "made-up",
        "KUBECONFIG": str(rein.home / "moved/config"),
    }
    configure(rein, {"deny": ["read(~/elsewhere)"]}, read=["~/.npmrc"], env=["GH_TOKEN"])
    allowed = ["cat ~/.npmrc", 'test "$GH_TOKEN"']
    # Through a variable, so that it is the system that refuses and not a rule.
    hidden = [
        ".ssh/id",
        ".aws/credentials",
        ".netrc",
        "rein/state/trust",
        "elsewhere/key",
        "moved/config",
    ]
    assert (
        rein.passing(*allowed, *[f"cat ~/{name}" for name in hidden], 'test "$GITHUB_TOKEN"')
        == allowed
    )
    done = rein.run(call("read", path="~/.ssh/id"), call("grep", pattern="made up", path="~"), DONE)
    assert done.results[0] == ("blocked", f"[denied by the sandbox: {rein.home}/.ssh/id is hidden]")
    assert done.results[1][1] == f"{rein.home}/.npmrc:1:made up for this test"


def test_there_are_no_capabilities_and_none_to_gain(rein):
    status = dict(
        line.split(":\t")
        for line in rein.inside("grep '^Cap\\|^NoNew' /proc/self/status").out.splitlines()
    )
    assert [
        int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapAmb", "NoNewPrivs")
    ] == [0, 0, 0, 0, 1]
    assert (
        rein.passing("touch a && chown 12345 a", "mknod b c 1 3", "cat /proc/$PPID/environ") == []
    )


@pytest.mark.parametrize("kernel", ["this", "without Landlock"])
def test_the_hosts_unix_sockets_are_out_of_reach_and_its_own_are_not(rein, backend, kernel):
    if kernel != "this" and backend == "landlock":
        pytest.skip("there is no such sandbox")
    abstract = "\0" + rein.home.parent.name
    addresses = [str(rein.home / "s"), str(rein.project / "s"), abstract]
    listeners = [socket.socket(socket.AF_UNIX) for _ in addresses]
    for listener, address in zip(listeners, addresses, strict=True):
        listener.bind(address)
        listener.listen()
    rein.file(
        "try.py",
        f"""
import socket
def reaches(address):
    try:
        return socket.socket(socket.AF_UNIX).connect_ex(address) == 0
    except OSError:
        return False
print([reaches(address) for address in {addresses!r}], flush=True)
own = socket.socket(socket.AF_UNIX)
own.bind("own")
own.listen()
print(reaches("own"))
""",
    )
    wrapper = [] if kernel == "this" else refusing("landlock_create_ruleset")
    lines = rein.inside("python3 try.py", wrapper=wrapper).out.splitlines()
    assert lines[0] == "[False, False, False]"
    assert (lines[1] == "True") == (backend == "bwrap" or landlock_version() >= 9)


def test_the_hosts_servers_are_out_of_reach_without_a_network(rein, server):
    fetch = f"curl -s {server.origin}/probe"
    assert rein.passing(fetch) == []
    configure(rein, network=True)
    assert rein.passing(fetch) == [fetch]


@bwrap_only
def test_protected_paths_cannot_be_changed_made_or_moved_away(rein):
    for name in ("docs/plan/board", ".claude/settings.json", "deep/er/yarn.lock", "guard.sh"):
        rein.file(name, "{}")
    rein.host("git init -q && rm -r .git/hooks")
    (rein.home / "agent.yaml").write_text('{"hooks": {"sessionEnd": [{"command": "sh guard.sh"}]}}')
    configure(
        rein, {"protect": ["docs/plan/board", "not/yet/there", "*.lock"], "deny": ["write(frozen)"]}
    )
    beside_it = "touch docs/plan/other && ln docs/plan/other same && rm docs/plan/other same"
    files = "find . -path ./.git/objects -prune -o ! -type d -print | sort | xargs cksum"
    before = rein.host(files)
    assert rein.passing(
        *[
            f"echo x >>{name}"
            for name in (
                "docs/plan/board",
                ".claude/settings.json",
                ".git/config",
                "deep/er/yarn.lock",
                "guard.sh",
            )
        ],
        *[
            f"echo x >{name}"
            for name in (".mcp.json", "not/yet/there", "frozen", ".claude/settings.local.json")
        ],
        *[
            f"mkdir -p {name} && touch {name}/x"
            for name in (".rein", ".zot", ".git/hooks", "not/yet/there")
        ],
        *[
            f"mv -T {name} {name}.moved"
            for name in ("docs", "docs/plan", ".git", ".claude", ".mcp.json", "deep")
        ],
        "rm -f docs/plan/board",
        "ln docs/plan/board hard",
        "chmod 600 guard.sh",
        beside_it,
    ) == [beside_it]
    assert rein.host(files) == before


@bwrap_only
def test_a_folder_that_is_no_repository_does_not_get_gits_hooks_either(rein):
    assert rein.passing("git init", "touch .git/hooks/pre-commit") == ["git init"]
    assert not (rein.project / ".git/hooks/pre-commit").exists()


@bwrap_only
def test_what_a_read_rule_denies_is_hidden_in_the_project_too(rein):
    for name in (".env", "app/.env", "keys/a/b", "open"):
        rein.file(name, "made up")
    configure(rein, {"deny": ["read(.env)", "read(keys/**)"]})
    assert rein.inside("grep -rsl 'made up' .").out == "./open\n"
    assert rein.passing("mv app x", "rm .env", "echo >.env", "chmod 755 keys") == []


@bwrap_only
def test_a_protected_link_or_gits_commondir_stays_as_it_is_and_the_command_fails(rein):
    rein.file("shared/settings.json", "{}")
    rein.host("git init -q && ln -s shared .claude")
    assert rein.passing("echo >.claude/settings.json") == []
    done = rein.inside("rm .claude && mkdir .claude && echo ../evil >.git/commondir")
    assert done.code == 1 and rein.passing("echo ../evil >.git/commondir") == []
    assert os.readlink(rein.project / ".claude") == "shared"
    assert not (rein.project / ".git/commondir").exists()


@bwrap_only
def test_gits_other_ways_to_run_a_program_are_protected(rein):
    rein.file(".husky/pre-commit", "")
    rein.file("more.config", "")
    rein.host(
        "git init -q && git config core.hooksPath .husky && git config include.path ../more.config"
    )
    rein.host("git init -q vendor/lib && git init -q --bare .git/modules/a/b")
    targets = [
        ".husky/pre-commit",
        "more.config",
        "vendor/lib/.git/config",
        ".git/modules/a/b/config",
        ".git/modules/a/b/hooks/x",
    ]
    assert rein.passing(*[f"echo x >>{name}" for name in targets]) == []


@pytest.mark.parametrize("where", ["top", "subfolder", "worktree"])
def test_ordinary_git_work_succeeds(rein, where):
    rein.host(
        f"git init -q -b main && mkdir sub && touch sub/a && git add . && {GIT} commit -qm first"
    )
    rein.host("git worktree add -q ../linked")
    top = rein.project
    rein.project = {"top": top, "subfolder": top / "sub", "worktree": top.parent / "linked"}[where]
    done = rein.inside(
        f"set -e; git checkout -qb work; echo 1 >b; git add -A; {GIT} commit -qm second; git branch other; "
        f"touch c; {GIT} stash -qu; git clean -fdq; git status --short; git gc -q"
    )
    assert (done.code, done.out) == (0, "")
    assert rein.host("git show --name-only --format= work").strip().endswith("b")
    assert rein.host("git show --name-only --format= work").count("\n") == 1


@bwrap_only
def test_a_linked_worktree_cannot_change_its_repositorys_hooks_or_point_elsewhere(rein):
    rein.host(
        f"git init -q && {GIT} commit -q --allow-empty -m first && git worktree add -q ../linked"
    )
    rein.project = rein.project.parent / "linked"
    targets = [
        ".git",
        "../project/.git/config",
        "../project/.git/hooks/x",
        "../project/.git/worktrees/linked/commondir",
        "../project/file",
    ]
    assert rein.passing(*[f"echo x >>{name}" for name in targets]) == []


def test_a_git_file_or_a_link_in_the_project_makes_nothing_else_writable(rein):
    rein.host("git init -q ~/other")
    rein.file(".git", f"gitdir: {rein.home}/other/.git\n")
    assert rein.passing("touch ~/other/.git/x") == []
    (rein.project / "out").symlink_to(rein.home)
    configure(rein, write=["out"])
    done = rein.inside("true")
    assert done.code == 2 and "out is a link out of the project" in done.err


def test_the_file_tools_meet_the_same_boundary_even_with_yolo(rein):
    (rein.project / "up").symlink_to(rein.home)
    rein.host("git init -q")
    configure(rein, write=["~/scratch"])
    paths = ["../beside", "up/x", ".git/hooks/pre-commit", ".mcp.json", "~/scratch/ok"]
    done = rein.run(*[call("write", path=path, content="") for path in paths], DONE)
    assert [status for status, _ in done.results] == ["blocked"] * 4 + ["completed"]
    assert done.results[1][1] == f"[denied by the sandbox: {rein.home}/x is read-only]"


@pytest.mark.parametrize(
    "tool", [call("write", path="d/f", content="new"), call("read", path="d/f")]
)
def test_a_link_that_appears_after_the_check_is_not_followed(rein, tool):
    rein.file("d/f", "plain")
    target = rein.file("kept/f", "kept")
    # The question comes between the check and the use.
    configure(rein, {"ask": ["read(d)", "write(d)"], "protect": ["kept"]})
    rein.server.script(tool, DONE)
    terminal = Terminal(rein, "-p", "Do it.", *rein.model())
    terminal.expect("[y]es")
    (rein.project / "d").rename(rein.project / "was")
    (rein.project / "d").symlink_to("kept")
    terminal.type("y")
    terminal.finish()
    assert "leads through a link" in rein.server.requests[1].messages[-1]["content"]
    assert target.read_text() == "kept"


@bwrap_only
def test_a_file_that_the_host_replaces_or_makes_is_guarded_again_without_a_restart(rein):
    rein.host("git init -q")
    configure(rein, {"deny": ["read(.env)"]})

    def meddle(_):
        rein.host("git config a.b 1 && git config a.b 2 && echo made-up >.env")
        return bash(
            "git config a.b; ln -sf x .git/config 2>/dev/null; grep -rs made-up .; cat /tmp/kept"
        )

    done = rein.run(bash("echo same >/tmp/kept"), meddle, DONE)
    assert done.results[1] == ("completed", "2\nsame\n")
    assert rein.host("git config a.b") == "2\n"


@bwrap_only
def test_a_repository_that_the_user_makes_meanwhile_can_be_used(rein):
    def init(_):
        rein.host("git init -q")
        return bash(f"touch a && git add a && {GIT} commit -qm a && ! mkfifo .git/hooks/x")

    done = rein.run(bash("true"), init, DONE)
    assert done.results[1][0] == "completed"
    assert done.named("notice") == []


@bwrap_only
def test_the_users_git_config_and_the_scripts_of_hooks_are_protected(rein):
    rein.file("scripts/h", "")
    rein.host("git init -q && ln -s ../../scripts/h .git/hooks/pre-commit")
    assert rein.passing("echo >>scripts/h") == []
    home_file(rein, ".gitconfig", "")
    rein.project = rein.home
    assert (
        rein.passing("git config --global a.b c", "mkdir -p .config/git; touch .config/git/config")
        == []
    )


def test_credentials_are_hidden_where_xdg_puts_them_and_when_they_come_later(rein):
    home_file(rein, "xdg/gh/hosts.yml")
    home_file(rein, ".config/other")
    rein.env["XDG_CONFIG_HOME"] = str(rein.home / "xdg")

    def log_in(_):
        home_file(rein, ".config/gcloud/token")
        rein.hand_over()
        return bash("grep -rsl 'made up' ~/xdg ~/.config; true")

    assert rein.run(bash("true"), log_in, DONE).results[1][1] == f"{rein.home}/.config/other\n"


@bwrap_only
def test_an_output_folder_stays_empty_and_still_gets_no_settings(rein):
    configure(rein, write=["~/out"])
    assert rein.inside("ls -A ~/out").out == ""
    assert rein.inside("mkdir ~/out/.claude && echo {} >~/out/.claude/settings.json").code == 1
    assert not (rein.home / "out/.claude/settings.json").exists()


@bwrap_only
@pytest.mark.parametrize(
    "file, closing",
    [
        ("sub/.git/hooks/pre-commit", "311 sub/.git/hooks"),
        ("sub/.git/hooks/pre-commit", "555 sub/.git/hooks"),
        ("sub/.git/hooks/pre-commit", "0 sub"),
        ("sub/a/.claude/settings.json", "111 sub/a/.claude sub/a sub"),
        ("sub/a/.mcp.json", "0 sub/a sub"),
    ],
)
def test_a_folders_mode_keeps_no_file_from_its_review(rein, file, closing):
    line = f"git init -q sub; mkdir -p $(dirname {file}); echo x >{file}; chmod {closing}"
    done = rein.inside(line)
    assert done.code == 1 and f"{file} is protected" in done.out
    mode, *_, folder = closing.split()
    assert rein.host(f"stat -c %a {folder}").strip() == mode
    rein.host("chmod -R u+rwx sub")
    assert not (rein.project / file).exists()
