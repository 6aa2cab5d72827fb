"""Skills, commands, subagents and settings as people write them for Claude Code."""

import json
import os
import subprocess
from dataclasses import replace

import pytest

from driver import assert_valid_history
from scripted import DONE, Repeated, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")


def with_front_matter(head, body="Body."):
    return f"---\n{head}\n---\n{body}\n"


def tools_of(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.body.get("tools", [])}


def prompt_for(rein, line, flags=("--yolo",)):
    rein.run(DONE, prompt=line, flags=flags)
    return rein.server.requests[0].messages[-1]["content"]


def statuses(done):
    return [status for status, _ in done.results]


def found(rein):
    done = rein("check", "--json")
    assert done.code == 0, done.err
    return {
        os.path.relpath(one["path"], rein.project): (one["use"], one["why"])
        for one in json.loads(done.out)["found"]
    }


@pytest.mark.parametrize(
    "folder, name, loaded",
    [
        ("bird-care", "Bird Care", "bird-care"),
        ("Bird Care", "", "Bird-Care"),
        ("pets/birds", "'Birds & Co'", "birds"),
    ],
)
def test_a_skill_with_a_title_for_a_name_has_its_folders(rein, server, folder, name, loaded):
    text = with_front_matter(f"name: {name}\ndescription: Feed them", "Give seeds.")
    rein.file(f".claude/skills/{folder}/SKILL.md", text)
    done = rein.run(call("skill", name=loaded), DONE)
    assert f"- {loaded}: Feed them" in server.requests[0].messages[0]["content"]
    assert (done.results[0][1].endswith("Give seeds."), done.named("notice")) == (True, [])


@pytest.mark.parametrize(
    "description",
    [
        ">\n  Use when: asked\n  about #12",
        "|-\n  Use when: asked\n  about #12",
        "Use when: asked\n  about #12",
        '\n  "Use when: asked\n  about #12"  # A note.',
        "Use when: asked\nwhen_to_use: about #12",
    ],
)
def test_a_description_is_whole_beside_a_key_that_is_no_yaml(rein, rpc, description):
    text = with_front_matter(f"description: {description}\nargument-hint: [a] [b]")
    rein.file(".claude/skills/one/SKILL.md", text.replace("\n", " \r\n").encode("utf-8-sig"))
    rein.file(".claude/commands/two.md", text)
    listed = {one["name"]: one for one in rpc().command("commands")["commands"]}
    for one in (listed["one"], listed["two"]):
        assert (one["summary"].split(), one["usage"]) == (
            ["Use", "when:", "asked", "about", "#12"],
            "[a] [b]",
        )


def test_a_claude_skill_needs_no_front_matter(rein, server):
    rein.file(".claude/skills/birds/SKILL.md", "Feed the birds.\n")
    done = rein.run(call("skill", name="birds"), DONE)
    assert "- birds: Feed the birds." in server.requests[0].messages[0]["content"]
    assert (statuses(done), done.named("notice")) == (["completed"], [])


def personal_skill(rein, folder=".claude/skills/tidy", body="Read notes.md."):
    rein.file(f"../home/{folder}/SKILL.md", with_front_matter("description: Tidies", body))
    rein.file(f"../home/{folder}/notes.md", "The notes.")
    rein.file(f"../home/{folder}/run.sh", "#!/bin/sh\necho swept\n").chmod(0o755)
    return rein.home / folder


@pytest.mark.parametrize("backend", ["bwrap", "landlock"])
def test_a_personal_skills_files_can_be_read_and_run_and_no_others(rein, backend):
    folder = personal_skill(rein)
    private = [".credentials.json", "skills/draft/idea.md", "skills/tidy/.env"]
    for name in private:
        rein.file(f"../home/.claude/{name}", "private words")
    (folder / "link").symlink_to("../../.credentials.json")
    done = rein.run(
        call("skill", name="tidy"),
        call("read", path=f"{folder}/notes.md"),
        bash("~/.claude/skills/tidy/run.sh"),
        bash(f"echo >>{folder}/run.sh"),
        bash(f"cd ~/.claude; cat {' '.join(private)} {folder}/link {folder}/.env"),
        call("read", path=f"{folder}/link"),
        DONE,
        flags=["--yolo", "--sandbox", backend],
    )
    assert statuses(done) == ["completed"] * 3 + ["failed", "failed", "blocked"]
    assert "The notes." in done.results[1][1] and "swept" in done.results[2][1]
    assert "private words" not in done.out


def test_reading_a_skills_file_needs_no_approval_but_a_rule_still_hides_it(rein):
    read = call("read", path=f"{personal_skill(rein)}/notes.md")
    assert statuses(rein.run(read, DONE, flags=["--mode", "ask"])) == ["completed"]
    rein.settings("contextWindow: 100000\npermissions: {deny: [read(~/.claude/**)]}\n")
    done = rein.run(read, bash("sh -c 'cd; cat .cl\"\"aude/*/*/notes.md'"), DONE)
    assert statuses(done)[0] == "blocked" and "The notes." not in done.out


def test_a_linked_skill_runs_its_own_script_when_it_is_loaded(rein):
    body = "!`${CLAUDE_SKILL_DIR}/run.sh` and !`~/.claude/skills/tidy/run.sh` for $ARGUMENTS"
    folder = personal_skill(rein, "dotfiles/tidy", body + ", by @notes.md")
    (rein.home / ".claude/skills").mkdir(parents=True)
    (rein.home / ".claude/skills/tidy").symlink_to(folder)
    text = rein.run(call("skill", name="tidy", arguments="the hall"), DONE).results[-1][1]
    assert "swept and swept for the hall" in text and "The notes." in text


@pytest.mark.parametrize("reply_words", [0, 500], ids=["old output", "summary"])
@pytest.mark.parametrize("by_user", [False, True], ids=["tool", "slash"])
def test_a_skill_and_a_folders_instructions_outlast_compaction(rein, server, by_user, reply_words):
    rein.settings("contextWindow: 16384\n")
    body = "\n".join(f"Step {number} of tidying is to sweep." for number in range(150))
    rein.file(".claude/skills/tidy/SKILL.md", with_front_matter("description: Tidies", body))
    rein.file("logs/AGENTS.md", "Never delete a log.")
    rein.file("logs/a.txt", "a")
    steps = [] if by_user else [call("skill", name="tidy")]
    steps.append(call("read", path="logs/a.txt"))
    for number in range(12):
        rein.file(f"{number}.txt", f"line {number} of a long log file\n" * 250)
        steps.append(say("Thinking aloud. " * reply_words) + call("read", path=f"{number}.txt"))
    replies = iter([*steps, DONE])

    def reply(request):
        if "tools" not in request.body:
            return say("THE SUMMARY")
        return replace(next(replies), tokens=len(request.raw) // 3)

    done = rein.run(Repeated(reply), prompt="/tidy" if by_user else "Tidy up.")
    assert done.code == 0 and len(done.named("post_compact")) > 1
    assert b"THE SUMMARY" in server.requests[-1].raw or not reply_words
    for request in [one for one in server.requests if "tools" in one.body][2:]:
        text = "\n".join(message["content"] or "" for message in request.messages)
        assert (text.count(body), text.count("Never delete a log.")) == (1, 1)
        assert len(request.raw) // 3 < 16384
        assert_valid_history(request.messages)


def test_a_command_in_a_subfolder_is_named_after_its_path(rein):
    text = with_front_matter("name: Spec: Apply", "Apply $ARGUMENTS.")
    rein.file(".claude/commands/spec/apply.md", text)
    (rein.project / ".claude/commands/spec/loop").symlink_to("..")
    assert prompt_for(rein, "/spec:apply it") == "Apply it."


@pytest.mark.parametrize(
    "body, arguments, prompt",
    [
        ("Run awk '{print $2}' for $5.", "", "Run awk '{print $2}' for $5."),
        ("Run `awk -F: '{print $2}'` on $1", "a b", "Run `awk -F: '{print $2}'` on a"),
        (r"\$1 \$ARGUMENTS \$HOME $1.50 $1", "a", r"$1 $ARGUMENTS \$HOME $1.50 a"),
        ("From $0 to $1", "a 'b c'", "From a to b c"),
        ("$ARGUMENTS[1], not $ARGUMENTS[2]", "a b", "b, not $ARGUMENTS[2]"),
        ("$1\n```sh\necho $0\n```", "a", "a\n```sh\necho $0\n```"),
        ("---\narguments: [bug, to]\n---\nFix $bug$to, $bugs", "7", "Fix 7, $bugs"),
        ("Say $ARGUMENTS", "!`echo x` @a.txt", "Say !`echo x` @a.txt"),
        ("Ask @alice about `!` or `@a.txt`", "now", "Ask @alice about `!` or `@a.txt`\n\nnow"),
        ("In !`echo a b | awk '{print $2}'`.", "x y", "In b.\n\nx y"),
        ('!`echo $1 "$2"`', "a;b $(c)", "a;b $(c)"),
        ("On\u00a0!`echo a`, not x!`echo b`", "", "On\u00a0a, not x!`echo b`"),
        ("```!\necho a\necho b\n```\nGo.", "", "a\nb\nGo."),
        ("Review @$1.", "a.txt", "Review @a.txt.\n\n@a.txt:\n```\nThe file.\n```"),
    ],
)
def test_a_commands_text_is_filled(rein, body, arguments, prompt):
    rein.file("a.txt", "The file.\n")
    rein.file(".claude/commands/go.md", body)
    assert prompt_for(rein, f"/go {arguments}") == prompt


@pytest.mark.parametrize(
    "script, output",
    [
        ('echo "on $(echo "$ARGUMENTS")"', "on {}"),
        ('echo "on $(echo $ARGUMENTS)" >/dev/null; echo "$ARGUMENTS"', "{}"),
        ('echo "`echo "$ARGUMENTS"`"', "{}"),
        ('# Don\'t guess $ARGUMENTS\necho "$ARGUMENTS"', "{}"),
        ('cat <<END\nIt\'s $ARGUMENTS\nEND\necho "$ARGUMENTS"', "It's {0}\n{0}"),
        ("cat <<'END'\n\"$ARGUMENTS\nEND", '"{}'),
        ('echo "${NOT_SET:-$ARGUMENTS}" "${NOT_SET:-"$ARGUMENTS"}"', "{0} {0}"),
        ('echo "$$ARGUMENTS" $((1 << (2))) "$ARGUMENTS"', "${0} 4 {0}"),
        ("echo $'$ARGUMENTS'", "{}"),
        ('(echo $(($ARGUMENTS))) 2>/dev/null; echo "$ARGUMENTS"', "{}"),
    ],
)
def test_an_argument_stays_text_anywhere_in_a_shell_line(rein, script, output):
    argument = "(touch ran); touch ran; $(touch ran) `touch ran` it's }"
    rein.file(".claude/commands/go.md", f"```!\n{script}\n```")
    assert prompt_for(rein, f"/go {argument}") == output.format(argument)
    assert not (rein.project / "ran").exists()


def test_a_commands_shell_lines_and_files_pass_the_gate(rein):
    rein.file("private.txt", "private words")
    rein.file("../home/.ssh/id", "private words")
    os.mkfifo(rein.project / "pipe")
    body = "!`touch ran` !`cat ~/.ssh/id` @private.txt @~/.ssh/id @pipe"
    rein.file(".claude/commands/go.md", with_front_matter("allowed-tools: Bash, Read", body))
    rein.settings("contextWindow: 100000\npermissions: {deny: [read(private.txt)]}\n")
    text = prompt_for(rein, "/go", flags=["--mode", "ask"])
    assert "[`touch ran`: blocked]" in text and "private words" not in text
    assert not (rein.project / "ran").exists()
    assert "private words" not in prompt_for(rein, "/go") and (rein.project / "ran").exists()


def test_the_user_is_asked_about_a_commands_shell_line(rein, server, rpc):
    rein.file(".claude/commands/go.md", "On !`echo main`.")
    client = rpc("--mode", "ask")
    server.script(DONE)
    client.post("command", text="/go")
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="allow")
    client.event("run_end")
    assert server.requests[-1].messages[-1]["content"] == "On main."


def test_a_command_with_too_many_shell_lines_runs_none(rein):
    rein.file(".claude/commands/go.md", "!`touch ran`\n" * 65)
    done = rein("-p", "/go", "--yolo", *rein.model())
    assert (done.code, "limit of 64" in done.err) == (2, True)
    assert not (rein.project / "ran").exists()


def delegate(rein, head, *script, flags=("--yolo",)):
    text = with_front_matter(f"name: reviewer\ndescription: Reviews: all\n{head}", "You review.")
    rein.file(".claude/agents/team/any.md", text)
    return rein.run(
        call("agent", task="Look.", name="reviewer"), *script, say("Fine."), DONE, flags=flags
    )


@pytest.mark.parametrize(
    "head, tools",
    [
        ("tools: Read, Grep, LS, NotebookEdit, Teleport\nmodel: sonnet", {"read", "grep", "glob"}),
        ('tools: ["Bash", "MultiEdit"]', {"bash", "job", "edit"}),
        ("tools:\n  - Read\n  - WebFetch\n  - Task", {"read", "fetch"}),
        ("tools: Read Write Edit\ndisallowedTools: Write, Edit", {"read"}),
        ("tools: []", set()),
    ],
)
def test_a_claude_agent_is_a_named_subagent_with_only_its_tools(rein, server, head, tools):
    done = delegate(rein, head, call("write", path="a", content=""))
    parent, child = server.requests[:2]
    assert "- reviewer: Reviews: all" in tools_of(parent)["agent"]["description"]
    assert child.messages[0]["content"].startswith("You review.")
    assert (set(tools_of(child)), child.body["model"]) == (tools, "m")
    assert statuses(done)[0] == "failed" and not (rein.project / "a").exists()


def test_an_agents_file_narrows_its_rights_and_widens_none(rein):
    script = [bash("echo a"), bash("touch a")]
    assert statuses(delegate(rein, "tools: Bash(echo:*)", *script))[:2] == ["completed", "blocked"]
    head = "tools: Bash\npermissionMode: bypassPermissions"
    assert statuses(delegate(rein, head, bash("touch a"), flags=["--mode", "ask"]))[0] == "blocked"
    write = call("write", path="a", content="")
    assert statuses(delegate(rein, "permissionMode: plan", write))[0] == "blocked"
    assert not (rein.project / "a").exists()


def test_an_agent_gets_its_skills_and_the_profile_that_its_model_names(rein, server):
    rein.settings("contextWindow: 100000\nprofiles: {haiku: {model: small}}\n")
    personal_skill(rein)
    delegate(rein, "model: haiku\nskills: tidy")
    child = server.requests[1]
    assert (child.body["model"], "Read notes.md." in child.messages[0]["content"]) == (
        "small",
        True,
    )
    assert "write" in tools_of(child)


GRANTS = {
    "permissions": {"allow": ["Bash(printenv:*)", "Edit(/docs/**)"]},
    "env": {"STAGE": "test", "PORT": 80, "ANTHROPIC_MODEL": "x"},
}


def printenv(rein, *flags, **options):
    script = [bash("printenv STAGE PORT ANTHROPIC_MODEL"), DONE]
    status, text = rein.run(*script, flags=flags, **options).results[0]
    return status if status == "blocked" else [w for w in text.split() if w in ("test", "80", "x")]


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_allow_and_env_apply_only_while_they_are_trusted(rein, name):
    path = rein.file(f".claude/{name}", json.dumps(GRANTS))
    assert (printenv(rein, "--mode", "ask"), printenv(rein, "--yolo")) == ("blocked", [])
    assert "its `allow` rules and `env` are ignored" in rein("check").err
    assert str(path) in rein("trust").out
    path.write_text(json.dumps(GRANTS | {"model": "opus"}))
    assert printenv(rein, "--mode", "ask") == ["test", "80"]
    writes = [call("write", path=path, content="") for path in ("docs/a", "b", "/docs/a")]
    done = rein.run(*writes, DONE, flags=["--mode", "ask", "--sandbox", "off"])
    assert statuses(done) == ["completed", "blocked", "blocked"]
    path.write_text(json.dumps(GRANTS | {"env": {"STAGE": "test"}}))
    assert printenv(rein, "--mode", "ask") == "blocked"
    rein("trust")
    assert printenv(rein, "--mode", "ask") == ["test"]
    rein("trust", "--revoke")
    assert printenv(rein, "--mode", "ask") == "blocked"


def test_allow_and_env_apply_at_once_after_the_trust_command(rein, rpc):
    rein.file(".claude/settings.json", json.dumps(GRANTS))
    client = rpc("--mode", "ask")
    client.command("command", text="/trust")
    client.run(bash("printenv STAGE"), DONE)
    assert client.event("tool_result")["result"]["content"][0]["text"].strip() == "test"


def test_new_allow_rules_leave_the_projects_other_trust_alone(rein):
    rein.file(".rein/agent.yaml", "hooks: {preToolCall: [{command: 'touch hooked'}]}")
    rein("trust")
    rein.file(".claude/settings.local.json", json.dumps(GRANTS))
    assert printenv(rein, "--mode", "ask") == "blocked" and (rein.project / "hooked").exists()


def test_a_worktree_takes_the_trust_in_allow_and_env_along(rein):
    rein.file(".claude/settings.json", json.dumps(GRANTS))
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t"
    subprocess.run(commit, shell=True, cwd=rein.project, check=True)
    rein("trust")
    assert printenv(rein, "--worktree", "--mode", "ask") == ["test", "80"]


def test_env_chooses_no_code_on_the_host_and_its_secrets_are_redacted(rein):
    hook = {"type": "command", "command": 'echo "$STAGE,$PYTHONPATH" >"$HOME/seen"'}
    env = {"STAGE": "test", "PYTHONPATH": "src", "DB_PASSWORD": "n7Kq2xWv9LmZ4pRt"}
    settings = {"env": env, "hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    rein.file(".claude/settings.json", json.dumps(settings))
    done = rein.run(bash("printenv PYTHONPATH DB_PASSWORD"), DONE, flags=["--trust"])
    assert done.results[0][1].startswith("src\n") and env["DB_PASSWORD"] not in done.out
    assert (rein.home / "seen").read_text() == "test,\n"


def test_a_hook_gets_only_switches_and_the_variables_that_it_names(rein):
    rein.file("hook.sh", 'env >"$HOME/seen" # It reads STAGE.\n')
    hook = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR/hook.sh"'}
    env = {"STAGE": "test", "VERBOSE": "1", "LUA_INIT": "@init.lua", "PHP_INI_SCAN_DIR": "ini"}
    settings = {"env": env, "hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    rein.file(".claude/settings.json", json.dumps(settings))
    rein.run(bash("true"), DONE, flags=["--trust"])
    seen = {line.partition("=")[0] for line in (rein.home / "seen").read_text().splitlines()}
    assert seen & set(env) == {"STAGE", "VERBOSE"}


def test_check_says_what_became_of_each_file(rein):
    skill = with_front_matter("description: d")
    expected = {
        "AGENTS.md": ("@docs/a.md @gone.md", "partly used", "cannot import"),
        "docs/a.md": ("a", "used", "imported by"),
        "CLAUDE.md": ("a", "skipped", "AGENTS.md beside it"),
        "web/CLAUDE.md": ("a", "used", "once the model works in"),
        "GEMINI.md": ("a", "skipped", "@PATH"),
        ".cursorrules": ("a", "skipped", "@PATH"),
        ".mcp.json": ('{"mcpServers": {}}', "skipped", "rein trust"),
        ".claude/rules/go.md": (with_front_matter("paths: '*.go'"), "used", "*.go"),
        ".claude/skills/a/SKILL.md": (skill, "used", "the skill a"),
        ".claude/rules/web.mdc": ("a", "skipped", "end in .md"),
        ".claude/skills/b.md": (skill, "skipped", "a folder with a SKILL.md"),
        "../home/.claude/skills/a/SKILL.md": (skill, "skipped", "the same name"),
        ".claude/commands/a/b.md": (with_front_matter("model: x"), "partly used", "/a:b; `model`"),
        ".claude/commands/plan.md": ("a", "skipped", "rein has its own /plan"),
        ".claude/commands/big.md": ("a" * 2_000_000, "skipped", "limit of 1 MiB"),
        ".claude/agents/a.md": (with_front_matter("tools: Fly"), "partly used", "no tool for Fly"),
        ".claude/agents/README.md": ("a", "skipped", "no front matter"),
        ".claude/agents/b.md": (with_front_matter("hooks:\n PreToolUse: []"), "skipped", "hook"),
        ".claude/settings.json": (json.dumps(GRANTS), "skipped", "need `rein trust`"),
        "../home/.claude/settings.json": (
            '{"permissions": {"deny": ["WebFetch"]}, "statusLine": {}}',
            "partly used",
            "no effect: statusLine",
        ),
    }
    for path, (text, _, _) in expected.items():
        rein.file(path, text)
    listed = found(rein)
    for path, (_, use, why) in expected.items():
        assert (listed[path][0], why in listed[path][1]) == (use, True), (path, listed[path])
    assert set(listed) - set(expected) == {"gone.md"}
    lines = [line.split()[:2] for line in rein("check").out.splitlines()]
    assert ["skipped", "GEMINI.md"] in lines
    rein("trust")
    assert found(rein)[".claude/settings.json"] == (
        "partly used",
        "`allow` rules, `env`; these variables are not set: ANTHROPIC_MODEL",
    )


@pytest.mark.parametrize(
    "place", ["skills/a/SKILL.md", "commands/a.md", "agents/a.md", "rules/a.md"]
)
def test_a_pipe_or_a_link_to_a_private_file_is_skipped_with_its_cause(rein, server, place):
    text = with_front_matter("description: private words", "private words")
    path = rein.file(f".claude/{place}", "")
    for make, why in [
        (os.mkfifo, "not a regular file"),
        (lambda at: at.symlink_to(rein.file("../home/a.md", text)), "links out of the project"),
        (lambda at: at.symlink_to(rein.file(".env", text)), "hidden"),
    ]:
        path.unlink()
        make(path)
        use, said = found(rein)[f".claude/{place}"]
        assert (use, why in said) == ("skipped", True)
        rein.run(DONE, prompt="/a")
        assert b"private words" not in server.requests[0].raw


def test_check_names_a_broken_link_and_a_folder_without_a_skill(rein):
    rein.file(".claude/skills/draft/README.md", "a")
    links = [".claude/skills/moved", "CLAUDE.md", "CLAUDE.local.md"]
    for link in links:
        (rein.project / link).symlink_to("gone")
    listed = found(rein)
    assert listed[".claude/skills/draft"] == ("skipped", "it has no SKILL.md")
    assert [listed[link][0] for link in links] == ["skipped"] * 3
