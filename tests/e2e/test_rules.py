"""Permission rules, saved approvals, trust and the machine's policy."""

import json

import pytest

from driver import BINARY, Terminal
from scripted import DONE, bash, call


def rules(rein, **lists):
    rein.settings(json.dumps({"contextWindow": 100000, "permissions": lists}))


def statuses(rein, *replies, flags=("--yolo",), **options):
    return [status for status, _ in rein.run(*replies, flags=flags, **options).results]


@pytest.mark.usefixtures("no_sandbox")
def test_an_allowed_chain_runs_and_one_with_another_part_does_not(rein):
    rules(rein, allow=["bash(echo *)", "bash(true)"])
    script = [
        bash("echo 'a; b' && true | echo 2>/dev/null"),
        bash("echo a; touch b"),
        bash("echo a > b"),
    ]
    assert statuses(rein, *script, DONE, flags=[]) == ["completed", "blocked", "blocked"]


def test_deny_beats_allow_and_yolo(rein):
    rules(rein, allow=["bash"], deny=["bash(touch *)"])
    assert rein.run(bash("true && env /usr/bin/touch a"), DONE).results == [
        ("blocked", "[denied by a rule: bash(touch *)]")
    ]


def test_an_ask_rule_asks_in_auto_and_not_under_yolo(rein):
    rules(rein, allow=["write"], ask=["edit(src/**)"])
    script = [call("write", path="src/a", content=""), call("write", path="b", content="")]
    assert statuses(rein, *script, DONE, flags=[]) == ["blocked", "completed"]
    assert statuses(rein, *script, DONE) == ["completed", "completed"]


def test_a_read_rule_covers_every_way_to_the_file(rein):
    rules(rein, deny=["read(.env)", "read(vault/**)"])
    for name in (".env", "sub/.env", "vault/key", "open"):
        rein.file(name, "needle")
    (rein.project / "alias").symlink_to(".env")
    blocked = [
        call("read", path="sub/../.env"),
        call("read", path="sub/.env"),
        call("read", path="alias"),
        call("grep", pattern=".", path=".env"),
        call("edit", path="vault/key", old="n", new="m"),
        bash("cat .e*"),
        bash("cd vault && head -1 <key"),
    ]
    assert statuses(rein, *blocked, DONE) == ["blocked"] * 7
    seen = rein.run(
        call("grep", pattern="needle"), call("glob", pattern="**"), call("read", path="sub"), DONE
    ).results
    assert [text for _, text in seen] == ["open:1:needle", "open", "[a folder, which holds:]\n"]


def test_a_protected_folder_can_be_read_and_not_changed(rein):
    rules(rein, protect=[".board"])
    path = rein.file(".board/a", "kept")
    (rein.project / "door").symlink_to(".board")
    changes = [
        "echo x >> .board/a",
        "rm -r .",
        "sed -i s/k/x/ door/a",
        "mv .board x",
        "cp /dev/null .board/a",
    ]
    script = [
        call("write", path="door/b", content=""),
        call("edit", path=".board/a", old="k", new="x"),
        *map(bash, changes),
    ]
    assert statuses(rein, *script, DONE) == ["blocked"] * 7
    assert (
        statuses(rein, call("read", path=".board/a"), bash("cat .board/a; cp .board/a copy"), DONE)
        == ["completed"] * 2
    )
    assert path.read_text() == "kept"


def test_a_rule_can_name_a_declared_tool(rein):
    tool = {"name": "deploy", "parameters": {"to": {}}, "command": ["echo", "{{to}}"]}
    rein.settings(json.dumps({"tools": [tool], "permissions": {"deny": ["deploy(* production)"]}}))
    assert statuses(rein, call("deploy", to="test"), call("deploy", to="production"), DONE) == [
        "completed",
        "blocked",
    ]


def test_the_agent_cannot_change_its_own_settings_or_hooks_unasked_even_under_yolo(rein):
    rein.file("guard.sh", "true")
    rein.file(".rein/agent.yaml", "hooks: {preToolCall: [{command: sh guard.sh}]}")
    script = [
        call("write", path="guard.sh", content=""),
        call("write", path=".claude/settings.json", content="{}"),
        call("write", path=str(rein.home / "agent.yaml"), content=""),
        bash("echo > .rein/agent.yaml"),
        bash("rm -f *.sh"),
        bash("cat guard.sh .rein/agent.yaml"),
    ]
    assert statuses(rein, *script, DONE, flags=["--yolo", "--trust"]) == [
        *["blocked"] * 3,
        *["failed"] * 2,
        "completed",
    ]
    assert (rein.project / "guard.sh").read_text() == "true"
    assert "preToolCall" in (rein.project / ".rein/agent.yaml").read_text()


@pytest.mark.usefixtures("no_sandbox")
def test_always_shows_and_saves_narrow_rules_that_last(rein, server):
    rules(rein, allow=["bash(true)"])
    server.script(bash("true && touch a && rm -f *.tmp"), DONE)
    terminal = Terminal(rein, "-p", "Go.", *rein.model())
    terminal.expect("saves, for this folder:\r\n  bash(touch a)\r\n  bash(rm -f \\*.tmp)")
    terminal.expect("[a]lways")
    terminal.type("a")
    assert terminal.finish() == 0
    done = rein.run(
        bash("touch a"), bash("rm -f *.tmp"), bash("rm -f a.tmp"), bash("touch a b"), DONE, flags=[]
    )
    decisions = [(e["decision"], e["source"]) for e in done.named("permission_decision")]
    assert decisions == [("approved", "remembered")] * 2 + [("denied", "policy")] * 2
    assert "bash(touch a)" in rein("check").out
    assert statuses(rein, bash("touch a"), DONE, flags=[], cwd=rein.home) == ["blocked"]
    rein("trust", "--forget")
    assert statuses(rein, bash("touch a"), DONE, flags=[]) == ["blocked"]


@pytest.mark.usefixtures("no_sandbox")
def test_an_untrusted_project_adds_restrictions_and_starts_nothing(rein):
    project = {
        "permissions": {"allow": ["bash"], "deny": ["read(a)"]},
        "hooks": {"preGeneration": [{"command": "touch ran"}]},
        "tools": [{"name": "t", "command": ["touch", "ran"]}],
    }
    rein.file(".rein/agent.yaml", json.dumps(project))
    done = rein.run(bash("true"), call("read", path="a"), call("t"), DONE, flags=[])
    assert [status for status, _ in done.results] == ["blocked", "blocked", "failed"]
    assert "ignored: permissions.allow, hooks, tools." in done.named("notice")[0]["message"]
    assert not (rein.project / "ran").exists()


def test_trust_covers_the_scripts_that_the_settings_name_but_not_their_data(rein):
    script, log = rein.file(".rein/tools/t.sh", "one"), rein.file("audit.log", "")
    project = {
        "tools": [{"name": "t", "command": ["tools/t.sh"]}],
        "hooks": {"toolCall": [{"command": "tee -a audit.log"}]},
    }
    rein.file(".rein/agent.yaml", json.dumps(project))
    rein("trust")
    log.write_text("grown")
    assert rein("check").err == ""
    script.write_text("two")
    assert "t.sh has changed" in rein("check").err


def test_hooks_and_restrictions_add_up_across_layers(rein):
    def layer(name):
        return json.dumps(
            {
                "hooks": {"preGeneration": [{"command": f"echo {name} >> order"}]},
                "permissions": {"deny": [f"read({name})"]},
            }
        )

    rein.settings(layer("a"))
    flags = [rein.file("named.yaml", layer("b")), "--yolo"]
    assert (
        statuses(rein, call("read", path="a"), call("read", path="b"), DONE, flags=flags)
        == ["blocked"] * 2
    )
    assert (rein.project / "order").read_text() == "a\nb\n"


@pytest.mark.parametrize(
    "rule, said",
    [
        ("bash(git", "is not a rule"),
        ("bsah(rm *)", "Did you mean `bash`?"),
        ("read({a)", "unclosed"),
    ],
)
def test_a_rule_that_would_guard_nothing_is_refused(rein, rule, said):
    rules(rein, deny=[rule])
    done = rein("check")
    assert (done.code, "permissions.deny[0]" in done.err, said in done.err) == (2, True, True)


@pytest.mark.usefixtures("no_sandbox")
def test_no_layer_flag_or_hook_loosens_the_machines_policy(rein, policy):
    wrapper = policy(
        "permissions: {mode: auto, allow: [bash(true)], ask: [read(a)], deny: [read(b)]}\nmaxTurns: 4\n"
    )
    allowing = {"command": """echo '{"action":"allow"}'"""}
    rein.settings(
        json.dumps(
            {"permissions": {"allow": ["bash", "read"]}, "hooks": {"preToolCall": [allowing]}}
        )
    )
    script = [
        bash("true"),
        bash("touch c"),
        call("read", path="a"),
        call("read", path="b"),
        bash("true 5"),
    ]
    flags = ["--yolo", "--max-turns", "99"]
    assert statuses(rein, *script, flags=flags, wrapper=wrapper) == [
        "completed",
        "blocked",
        "blocked",
        "blocked",
    ]


def test_no_command_loosens_the_machines_policy(rein, policy):
    terminal = Terminal(rein, *rein.model(), wrapper=policy("yolo: false\n"))
    terminal.expect("rein> ")
    terminal.type("/mode yolo")
    terminal.expect("allows no mode looser than `auto`")
    terminal.type("/exit")
    assert terminal.finish() == 0


def test_the_policy_pins_the_provider_and_a_broken_one_stops_rein(rein, policy):
    done = rein(
        "check", "--json", *rein.model(), wrapper=policy("provider: openai\nbashTool: false\n")
    )
    settings = json.loads(done.out)["settings"]
    assert ("baseUrl" in settings, settings["bashTool"]) == (False, False)
    assert rein.run(wrapper=policy("permissions: [")).code == 2


@pytest.fixture
def guarded(rein):
    rules(rein, protect=["config/prod.yaml"], deny=["read(.env)"])
    for name in ("config/prod.yaml", "new/prod.yaml", ".env", "build/a.pyc"):
        rein.file(name, "old")


@pytest.mark.parametrize(
    "command",
    [
        "cp new/prod.yaml config/",
        "mv new/* config",
        "cp -r new/. config",
        "cp -t config new/prod.yaml",
        "perl -pi -e s/o/n/ config/prod.yaml",
        'for f in config/*; do echo new > "$f"; done',
        "f=.env; cat $f",
        "find config -type f | xargs rm",
        "find . -name '*.yaml' -exec sed -i s/o/n/ {} +",
        "cd new; cd ..; cd build; cd ..; cd config; echo new > prod.yaml",
        "(cd build) && rm -f config/*",
    ],
)
def test_ordinary_bulk_commands_do_not_slip_past_file_rules(rein, guarded, command):
    assert statuses(rein, bash(command), DONE) == ["blocked"]


@pytest.mark.parametrize(
    "command",
    [
        "cd build && rm -rf *",
        "find . -name '*.pyc' -delete",
        "find . -name '*.yaml' | xargs cat",
        "git restore --staged .",
        "git --no-pager log -- config/prod.yaml",
        "grep -r old --exclude=.env new",
        "cp config/prod.yaml build/",
    ],
)
def test_file_rules_leave_ordinary_work_alone(rein, guarded, command):
    assert rein.run(bash(command), DONE).named("tool_result")[0]["executed"]


@pytest.mark.usefixtures("no_sandbox")
def test_file_rules_hold_for_the_models_values_in_a_declared_command(rein):
    tools = [
        {"name": "put", "parameters": {"p": {}}, "command": ["tee", "{{p}}"]},
        {"name": "post", "command": ["mkdir", ".board"]},
    ]
    rein.settings(json.dumps({"tools": tools, "permissions": {"protect": [".board"]}}))
    script = [
        call("post"),
        call("put", p="a"),
        call("put", p=".board/a"),
        call("put", p=".rein/agent.yaml"),
    ]
    assert statuses(rein, *script, DONE) == ["completed"] * 2 + ["blocked"] * 2


def test_a_projects_paths_hold_when_rein_starts_in_a_folder_below(rein):
    (rein.project / ".git").mkdir()
    rein.file(".rein/agent.yaml", "permissions: {deny: [read(sub/a)], protect: [sub/p]}")
    rein.file("sub/a", "")
    script = [call("read", path="a"), call("write", path="p/b", content="")]
    assert statuses(rein, *script, DONE, cwd=rein.project / "sub") == ["blocked"] * 2


@pytest.mark.parametrize(
    "line", ["cd t && sh g.sh", "sh $PWD/t/g.sh", 'sh "$(pwd)/t/g.sh"', "sh ${X:-.}/t/g.sh"]
)
def test_trust_finds_a_script_however_the_line_names_it(rein, line):
    script = rein.file("t/g.sh", "")
    rein.file(".rein/agent.yaml", json.dumps({"hooks": {"preToolCall": [{"command": line}]}}))
    assert str(script) in rein("trust").out


def test_the_agent_cannot_trust_its_own_project(rein):
    rein.file(".rein/agent.yaml", "model: a")
    assert "an agent cannot" in rein.run(bash(f"{BINARY} trust"), DONE).results[0][1]
