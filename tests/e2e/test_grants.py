"""What the default sandbox asks about, and how long an answer holds."""

import json
import os
import re
import shutil
import socket
import urllib.request

import pytest

from answering import GIT, notice_with, on_host, slash, work
from backends import configure, free_port, need_local
from scripted import DONE, Raw, bash, call
from undoing import in_the_middle, move


@pytest.fixture(autouse=True)
def sandbox(plain, isolated):
    need_local("bwrap")


@pytest.fixture
def internet(rein, serve):
    """The host's own proxy, which answers for every name."""
    proxy = serve()
    proxy.routes = EveryPath()
    rein.env["http_proxy"] = proxy.origin
    return proxy


class EveryPath(dict):
    def get(self, path, _):
        return Raw([b"got " + path.encode()])


def granted(client):
    return {one["rule"]: one["saved"] for one in slash(client, "/permissions")["data"]["grants"]}


def test_with_nobody_to_ask_the_result_names_the_host_whatever_the_exit_code(rein, internet):
    done = rein.run(bash("curl -s http://index.example/ >/dev/null; true"), DONE, flags=[])
    ((status, text),) = done.results
    assert "[sandbox: it may not reach index.example, and there is nobody to ask" in text
    assert (status, internet.side_requests) == ("completed", [])


@pytest.mark.parametrize("answer", ["allow", "always", "deny"])
def test_an_answer_about_a_host_holds_for_as_long_as_it_says(rein, rpc, internet, answer):
    get = bash("curl -s http://index.example/a")
    turn = work(rpc(), get, get, answer=answer)
    assert [one["options"] for one in turn.questions] == [["allow", "always", "deny"]]
    assert all(("got" in text) == (answer != "deny") for _, text in turn.results)
    assert len(work(rpc(), get, answer="deny").questions) == (0 if answer == "always" else 1)


def test_one_answer_covers_a_registrys_hosts_and_the_fetch_tool(rein, rpc, internet):
    turn = work(
        rpc(),
        bash("curl -s http://index.crates.io/a http://static.crates.io/b"),
        call("fetch", url="http://crates.io/c"),
        answer="allow",
    )
    assert (len(turn.questions), len(internet.side_requests)) == (1, 3)


def test_fetch_reaches_the_hosts_of_the_settings_unasked(rein, rpc, internet):
    configure(rein, network=["docs.example"])
    assert work(rpc(), call("fetch", url="http://docs.example/")).statuses == ["completed"]


def test_a_denied_host_and_a_network_that_is_off_are_not_asked_about(rein, rpc, internet):
    get = bash("curl -sf http://index.example/")
    configure(rein, {"deny": ["fetch(*.example)"]})
    assert work(rpc(), get).statuses == ["failed"]
    configure(rein, network=["*.example"])
    assert work(rpc(), get).statuses == ["failed"]
    configure(rein, {"deny": []}, network=False)
    assert (work(rpc(), get).statuses, internet.side_requests) == (["failed"], [])


def test_a_host_is_granted_and_revoked_inside_the_conversation(rein, rpc, internet):
    client, get = rpc(), bash("curl -sf http://index.example/")
    slash(client, "/permissions allow https://Index.example/")
    assert granted(client) == {"fetch(index.example)": True}
    assert work(client, get).statuses == ["completed"]
    assert work(other := rpc(), get).statuses == ["completed"]
    slash(client, "/permissions revoke index.example")
    assert work(other, get, answer="deny").statuses == ["failed"]
    assert work(client, get, answer="deny").statuses == ["failed"]
    assert granted(rpc()) == {}


@pytest.mark.parametrize(
    "arguments, said",
    [
        ("allow", "takes `allow WHAT`"),
        ("allow 70000", "from 1 to 65535"),
        ("allow localhost", "needs its port"),
        ("allow ./missing", "there is no folder"),
        ("allow everything", "nothing that can be allowed"),
        ("revoke a.example", "you have not allowed"),
    ],
)
def test_a_wrong_grant_is_refused(rpc, arguments, said):
    assert said in rpc().attempt("command", text="/permissions " + arguments)["error"]


def test_a_server_of_the_host_is_reached_without_a_proxy_once_allowed(rein, rpc, serve):
    site, other = serve(), serve()
    site.routes["/a"] = Raw([b"got it"])
    get = "curl -s --noproxy '*' localhost:{}/a"
    client = rpc()
    turn = work(client, bash(get.format(site.port)), bash(get.format(site.port)), answer="allow")
    assert turn.results == [("completed", "got it")] * 2
    assert [f"localhost:{site.port}" in prompt for prompt in turn.prompts] == [True]
    turn = work(client, bash(get.format(other.port)), answer="deny")
    assert f"may not reach localhost:{other.port}, which the user declined" in turn.results[0][1]
    assert other.side_requests == []


def dev_server(port):
    return bash(f"python3 -m http.server --bind 127.0.0.1 {port}", background=True)


def read_page(address):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read()


def test_a_dev_server_is_offered_opened_and_closed_again(rein, rpc):
    rein.file("page", "served")
    client, port = rpc(), free_port()
    client.run(dev_server(port), DONE)
    question = client.event("ask")
    assert f"port {port}" in question["prompt"]
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0
    client.command("answer", ask_id=question["ask_id"], decision="always")
    notice_with(client, f"http://127.0.0.1:{port}")
    assert read_page(f"http://127.0.0.1:{port}/page") == b"served"
    client.finish()

    with socket.create_server(("127.0.0.1", port)):
        work(again := rpc(), dev_server(port))
        address = re.search(r"http://\S+", notice_with(again, "http://")).group()
        assert read_page(address + "/page") == b"served"


def test_fetch_reaches_a_server_inside_with_nobody_to_ask(rein):
    rein.file("page.txt", "served")
    port = free_port()

    fetch = call("fetch", url=f"http://localhost:{port}/page.txt")
    assert rein.run(dev_server(port), fetch, DONE, flags=[]).results[1] == (
        "completed",
        "served",
    )


def test_the_model_cannot_pass_off_a_server_of_the_host_as_one_inside(rein, serve):
    site = serve()
    done = rein.run(call("fetch", url=site.origin, sandbox=True), DONE, flags=[])
    assert (done.results[0][0], site.side_requests) == ("failed", [])


def test_a_folder_is_added_and_revoked_inside_the_conversation(rein, rpc):
    (other := rein.project.parent / "other side").mkdir()
    client, touch = rpc(), bash(f"touch '{other}/x'")
    assert work(client, touch).statuses == ["failed"]
    slash(client, "/add-dir '../other side'")
    turn = work(client, touch, call("write", path=f"{other}/y", content="y"))
    assert turn.statuses == ["completed"] * 2
    move(client)
    assert list(other.iterdir()) == []
    work(client, bash("sleep 999", background=True))
    slash(client, f"/permissions revoke {other}")
    notice_with(client, "its background commands have ended")
    assert work(client, touch).statuses == ["failed"]


def test_adding_a_folder_keeps_the_jobs_and_guards_its_repository(rein, rpc):
    if os.geteuid() == 0:
        rein.wrapper = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    work(client := rpc(), bash("touch /tmp/kept; sleep 999", background=True))
    on_host(rein, "git init -q ~/other")
    assert work(client, bash("touch ~/other/x")).statuses == ["failed"]
    slash(client, "/add-dir ~/other")
    assert work(client, bash("touch ~/other/x && ls /tmp/kept")).statuses == ["completed"]
    assert work(client, bash("echo x >~/other/.git/hooks/h"), answer="deny").statuses == ["failed"]
    assert (rein.home / "other/x").exists() and not (rein.home / "other/.git/hooks/h").exists()


def test_the_report_names_the_agents_changes_and_not_the_users(rein, rpc, repository):
    rein.file(".env", "A=1\n")
    rein.file(".git/info/exclude", ".env\n")
    with in_the_middle(client := rpc(), "echo more >>a; echo B=2 >>.env"):
        rein.file("mine", "")
    assert client.events("run_end")[-1]["evidence"]["files_changed"] == [".env", "a"]


def test_tools_write_their_dot_folders_in_a_layer_of_the_projects_own(rein, rpc):
    (rein.home / ".config/tool").mkdir(parents=True)
    (rein.home / ".config/tool/rc").write_text("host\n")
    write = "mkdir -p ~/.gradle ~/.cache/t && echo 1 >~/.gradle/a && echo own >>~/.config/tool/rc"
    (status, text), *refused = work(
        client := rpc(), bash(write), bash("echo >~/.bashrc"), bash("mkdir ~/notes")
    ).results
    assert status == "completed" and "changed only in this project's private layer" in text
    assert [status for status, _ in refused] == ["failed"] * 2
    client.finish()
    assert (rein.home / ".config/tool/rc").read_text() == "host\n"
    assert not (rein.home / ".gradle").exists()
    read = "cat ~/.config/tool/rc ~/.gradle/a"
    assert rein("sandbox", "run", read).out == "host\nown\n1\n"
    (rein.home / ".config/tool/rc").write_text("host\n")
    assert rein("sandbox", "run", read).out == "host\n1\n"
    (elsewhere := rein.project.parent / "second").mkdir()
    assert rein("sandbox", "run", read + " 2>&-", cwd=elsewhere).out == "host\n"


def test_a_newer_setting_of_the_users_wins_however_large_the_layer_is(rein):
    (folder := rein.home / ".config/tool").mkdir(parents=True)
    fill = "cd ~/.config/tool && seq 600 | xargs touch && echo own >rc"
    assert rein("sandbox", "run", fill).code == 0
    (folder / "rc").write_text("newer\n")
    assert rein("sandbox", "run", "cat ~/.config/tool/rc").out == "newer\n"


def test_npm_sees_the_users_registries_and_none_of_their_tokens(rein):
    (rein.home / ".npmrc").write_text(
        "registry=https://me:madeup1@npm.example/\n@team:registry = https://team.example/npm/\n"
        "//npm.example/:_authToken=madeup2\n_auth=madeup3\ntool_key=madeup4\nsave-exact=true\n"
    )
    show = 'cat ~/.npmrc 2>&-; cat "$NPM_CONFIG_USERCONFIG" 2>&-'
    assert rein("sandbox", "run", show).out == (
        "registry=https://npm.example/\n@team:registry=https://team.example/npm/\nsave-exact=true\n"
    )
    if shutil.which("npm"):
        assert "https://npm.example/" in rein("sandbox", "run", "npm config get registry").out
    configure(rein, {"deny": ["read(~/.npmrc)"]})
    assert rein("sandbox", "run", show).out == ""


def test_in_plan_mode_commands_reach_the_sessions_own_server(rein, rpc):
    rein.file("page.txt", "served")
    configure(rein, ports=[port := free_port()])
    get = f"curl -s localhost:{port}/page.txt"
    work(client := rpc(), dev_server(port), bash(f"until {get}; do sleep 0.05; done"))
    slash(client, "/plan")
    fetch = call("fetch", url=f"http://localhost:{port}/page.txt")
    turn = work(client, bash(get), fetch, bash("touch x"))
    assert (turn.results[:2], turn.statuses[2]) == ([("completed", "served")] * 2, "failed")


def test_the_layer_cannot_uncover_a_credential(rein):
    (rein.home / ".config/gh").mkdir(parents=True)
    (rein.home / ".config/gh/hosts.yml").write_text("made up")
    tricks = "mv ~/.config ~/.c; cp -r ~/.config ~/.d; rm -rf ~/.config/gh; chmod 700 ~/.config/gh"
    for line in (tricks, "true"):
        assert "made up" not in rein("sandbox", "run", line + "; grep -rs . ~/.[cd]*").out


@pytest.fixture
def repository(rein):
    rein.file("a", "a\n")
    rein.file(".gitignore", "build\n")
    on_host(rein, f"git init -qb main && git add . && {GIT} commit -qm first")


def test_what_undo_can_restore_runs_unasked_and_the_report_names_it(rein, rpc, repository):
    rein.file("build/deep/x.o", "x")
    rein.file("a", "edited\n")
    rein.file(".rein/agent.yaml", "")
    client = rpc()
    turn = work(client, bash("rm -rf build"), bash("git restore ."), bash("git reset -q --hard"))
    assert turn.statuses == ["completed"] * 3
    assert turn.end["evidence"]["files_removed"] == ["build"]
    move(client)
    assert (rein.project / "a").read_text() + (rein.project / "build/deep/x.o").read_text() == (
        "edited\nx"
    )


@pytest.mark.parametrize(
    "line, flags",
    [
        ("rm -rf ~/out/kept", []),
        ("d=~/out; rm -rf $d/*", []),
        ("rm -rf ~/.cache", []),
        ("rm -rf a; git push -f", []),
        ("rm -rf a", ["--no-session"]),
    ],
)
def test_what_it_cannot_restore_still_asks(rein, repository, line, flags):
    configure(rein, write=["~/out"])
    assert rein.run(bash(line), DONE, flags=flags).results[0][0] == "blocked"


def test_a_file_outside_the_project_is_read_as_a_command_could_read_it(rein):
    (rein.home / "lib").mkdir()
    (rein.home / "lib/source.py").write_text("x = 1\n")
    (rein.home / ".netrc").write_text("made up")
    reads = call("read", path="~/lib/source.py"), call("read", path="~/.netrc")
    done = rein.run(*reads, DONE, flags=[])
    assert [status for status, _ in done.results] == ["completed", "blocked"]


def test_in_plan_mode_commands_run_and_change_nothing(rein, repository, serve):
    site = serve()
    configure(rein, network=True, write=["~/out"])
    lines = ["git log --format=%s && git diff --stat", "echo >>a", "touch ~/out/x", "git tag v1"]
    script = [*map(bash, [*lines, f"curl -s {site.origin}"]), bash("true", unsandboxed=True)]
    done = rein.run(*script, DONE, flags=["--plan"])
    assert done.results[0] == ("completed", "first\n")
    assert [status for status, _ in done.results[1:]] == ["failed"] * 4 + ["blocked"]
    assert "until the user accepts a plan" in done.results[1][1]
    assert (on_host(rein, "git status --short; git tag"), site.side_requests) == ("", [])


def test_a_command_cannot_put_a_link_among_gits_logs(rein, repository):
    lines = "ln -s ~/rc .git/logs/x", "ln -s ~/rc l && mv l .git/refs/heads/x"
    assert [status for status, _ in rein.run(*map(bash, lines), DONE).results] == ["failed"] * 2


@pytest.fixture(params=["ssh", "openpgp"])
def signing(request, rein, repository):
    if not shutil.which({"ssh": "ssh-keygen", "openpgp": "gpg"}[request.param]):
        pytest.skip("needs OpenSSH's client and GnuPG")
    on_host(rein, "git config user.name Test && git config user.email test@example.com")
    if request.param == "ssh":
        on_host(
            rein,
            "mkdir ~/.ssh && ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id && git config gpg.format ssh && "
            "git config user.signingkey '~/.ssh/id' && git config gpg.ssh.allowedSignersFile ~/signers"
            " && echo test@example.com $(cat ~/.ssh/id.pub) >~/signers",
        )
    else:
        # The agent's socket needs a short path.
        rein.env["GNUPGHOME"] = on_host(rein, "mktemp -d").strip()
        on_host(
            rein, "gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.com>' ed25519"
        )
    on_host(rein, "git config commit.gpgsign true")
    yield
    if home := rein.env.get("GNUPGHOME"):
        on_host(rein, "gpgconf --kill all")
        shutil.rmtree(home, ignore_errors=True)


def test_a_commit_is_signed_with_one_answer_while_its_hooks_stay_inside(rein, rpc, signing):
    rein.file(".git/hooks/pre-commit", "#!/bin/sh\ntouch ~/escaped 2>&-; true\n").chmod(0o755)
    commit = bash("git commit -q --allow-empty -m 'Signé' && git tag -sm One t$RANDOM")
    ((status, text),) = rein.run(commit, DONE).results
    assert status == "failed" and "nobody to ask" in text
    turn = work(rpc(), commit, commit, answer="always")
    assert ["Signé" in prompt for prompt in turn.prompts] == [True]
    assert turn.statuses == ["completed"] * 2
    assert on_host(rein, "git log -2 --format=%G?") == "G\nG\n"
    assert not (rein.home / "escaped").exists()


def test_the_notice_and_the_doctor_name_apparmor_where_it_is_the_cause(rein):
    need_local("landlock")
    (rein.home / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1"
    )
    (rein.home / "bwrap").chmod(0o755)
    rein.env["PATH"] = f"{rein.home}:{rein.env['PATH']}"
    setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
    rein.wrapper = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    rein.wrapper += [
        "sh",
        "-c",
        f'mount -t tmpfs none {os.path.dirname(setting)} && echo 1 >{setting} && exec "$@"',
        "sh",
    ]
    (notice,) = rein.run(bash("true"), DONE).named("notice")
    for text in (notice["message"], rein("doctor", "--json", *rein.model()).out):
        assert "AppArmor" in text and "apparmor_parser -r /etc/apparmor.d/bwrap" in text


def test_trust_applies_and_ends_inside_the_conversation(rein, rpc):
    guard = {"preToolCall": [{"command": """echo '{"action":"deny","reason":"No."}'"""}]}
    tool = {"name": "greet", "description": "Greets.", "command": ["echo", "hello"]}
    rein.file(".rein/agent.yaml", json.dumps({"tools": [tool], "sandbox": {"write": ["~/out"]}}))
    client = rpc()
    calls = call("greet"), bash("touch ~/out/x")
    assert work(client, *calls).statuses == ["failed", "failed"]
    assert ".rein/agent.yaml" in slash(client, "/trust")["text"]
    assert work(client, *calls).statuses == ["completed", "completed"]
    rein.file(".rein/agent.yaml", json.dumps({"hooks": guard}))
    slash(client, "/trust")
    assert work(client, bash("true")).statuses == ["blocked"]
    slash(client, "/trust revoke")
    assert work(client, bash("true"), *calls).statuses == ["completed", "failed", "failed"]
