"""AGENTS.md, Claude Code's files of instructions, their imports, and those of subfolders."""

import json
import os

import pytest

from driver import assert_valid_history
from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")


def system_prompt(rein, **options):
    done = rein.run(DONE, **options)
    notices = "\n".join(notice["message"] for notice in done.named("notice"))
    return rein.server.requests[0].messages[0]["content"], notices


def marks(text):
    return [word for word in text.replace("\\n", " ").split() if word.startswith("MARK-")]


def marks_by_request(server):
    return [marks(" ".join(m["content"] or "" for m in r.messages)) for r in server.requests]


def test_every_place_is_read_from_the_users_files_to_the_most_local(rein):
    places = [
        "../home/.claude/CLAUDE.md",
        "../home/.claude/rules/style.md",
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".claude/rules/tests.md",
        ".claude/rules/web/forms.md",
        "CLAUDE.local.md",
    ]
    for number, place in enumerate(places):
        rein.file(place, f"MARK-{number}")
    text, notices = system_prompt(rein)
    assert (marks(text), notices) == ([f"MARK-{n}" for n in range(len(places))], "")
    rein.settings("contextWindow: 100000\nagentsMd: {enabled: false}\n")
    assert marks(system_prompt(rein)[0]) == []


@pytest.mark.parametrize(
    "line",
    [
        "@docs/rules.md",
        "Follow @docs/rules.md, always.",
        "- style (@./docs/rules.md).",
        "**@docs/rules.md#tabs**",
        "```\ncode\n```\r\n@docs/rules.md  \r\n",
        "@docs/my\\ rules.md",
    ],
)
def test_an_import_is_read_with_its_own_imports_each_once(rein, line):
    rein.file("CLAUDE.md", line)
    for name in ("rules", "my rules"):
        rein.file(f"docs/{name}.md", "MARK-rules @more.md".encode("utf-16"))
    rein.file("docs/more.md", "MARK-more @../CLAUDE.md @more.md")
    text, notices = system_prompt(rein)
    assert (marks(text), notices) == (["MARK-rules", "MARK-more"], "")


def test_code_comments_and_people_are_no_imports(rein):
    rein.file("a.md", "MARK-a")
    text = "` @a.md `\n~~~\n@a.md\n~~~\n<!-- @a.md -->\nme@a.md, @alice and @types/node in @src/"
    rein.file("CLAUDE.md", text)
    rein.file("src/x", "")
    text, notices = system_prompt(rein)
    assert (marks(text), notices) == ([], "")


def test_a_claude_md_that_imports_agents_md_adds_to_it(rein):
    rein.file("AGENTS.md", "MARK-shared")
    rein.file("CLAUDE.md", "@AGENTS.md\nMARK-own")
    assert marks(system_prompt(rein)[0]) == ["MARK-shared", "MARK-own"]


@pytest.mark.parametrize(
    "importer, path, why",
    [
        ("CLAUDE.md", "../home/notes.md", "outside the project"),
        ("CLAUDE.local.md", "~/notes.md", "outside the project"),
        ("CLAUDE.md", "link.md", "links out of the project"),
        ("CLAUDE.md", ".env", "hidden"),
        ("CLAUDE.md", "prod.env", "hidden"),
        ("CLAUDE.md", "env-link.md", "hidden"),
        ("CLAUDE.md", ".git/config", "hidden"),
        (".claude/rules/a.md", "../../private/plan.md", "hidden"),
        ("../home/.claude/CLAUDE.md", "~/.ssh/id", "hidden"),
        ("../home/.claude/CLAUDE.md", "history.jsonl", "hidden"),
    ],
)
def test_an_import_brings_in_nothing_hidden_or_foreign(rein, importer, path, why):
    at_home = [f"../home/{name}" for name in ("notes.md", ".ssh/id", ".claude/history.jsonl")]
    for name in [*at_home, ".env", "prod.env", ".git/config", "private/plan.md"]:
        rein.file(name, "MARK-private")
    (rein.project / "link.md").symlink_to(rein.home / "notes.md")
    (rein.project / "env-link.md").symlink_to(".env")
    rein.file(".claude/settings.json", '{"permissions": {"deny": ["Read(./private/**)"]}}')
    rein.file(importer, f"@{path}")
    text, notices = system_prompt(rein)
    assert (marks(text), why in notices) == ([], True)


def test_the_users_own_file_imports_from_their_home(rein):
    rein.file("../home/.claude/CLAUDE.md", "@TOOLS.md and @~/notes/style.txt")
    rein.file("../home/.claude/TOOLS.md", "MARK-tools")
    rein.file("../home/notes/style.txt", "MARK-style")
    assert marks(system_prompt(rein)[0]) == ["MARK-tools", "MARK-style"]


def test_what_cannot_be_imported_is_named_and_the_rest_is_read(rein):
    os.mkfifo(rein.project / "pipe.md")
    os.mkfifo(rein.project / "CLAUDE.local.md")
    os.truncate(rein.file("huge.md", "words " * 30_000), 1 << 33)
    rein.file("logo.png", b"\x89PNG\0\0")
    for number in range(7):
        rein.file(f"{number}.md", f"MARK-{number} @{number + 1}.md")
    rein.file("CLAUDE.md", "@pipe.md @huge.md @logo.png @gone.md @0.md")
    text, notices = system_prompt(rein)
    assert marks(text) == [f"MARK-{number}" for number in range(5)]
    for name, why in {
        "pipe.md": "not a regular file",
        "CLAUDE.local.md": "not a regular file",
        "huge.md": "limit of 64 KiB",
        "logo.png": "not text",
        "gone.md": "No such file",
        "5.md": "5 nested imports",
    }.items():
        assert any(name in line and why in line for line in notices.split("\n")), (name, notices)


def test_imports_stop_at_a_limit_for_all_of_them(rein):
    for number in range(6):
        rein.file(f"{number}.md", f"MARK-{number} " + "x" * 60_000)
    rein.file("CLAUDE.md", " ".join(f"@{number}.md" for number in range(6)))
    rein.settings("contextWindow: 500000\n")
    text, notices = system_prompt(rein)
    assert (len(marks(text)), "limit of 256 KiB" in notices) == (5, True)


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"])
@pytest.mark.parametrize(
    "work",
    [
        lambda: call("read", path="web/app/a.txt"),
        lambda: call("write", path="web/app/new.txt", content=""),
        lambda: bash("cd web && true"),
    ],
    ids=["read", "write", "cd"],
)
def test_a_subfolders_instructions_come_once_when_the_model_works_there(rein, server, name, work):
    rein.file(f"web/{name}", "MARK-web")
    rein.file("api/AGENTS.md", "MARK-api")
    rein.file("web/app/a.txt", "a")
    rein.run(bash("ls"), work(), call("read", path="web/app/a.txt"), DONE)
    assert marks_by_request(server) == [[], [], ["MARK-web"], ["MARK-web"]]
    assert_valid_history(server.requests[-1].messages)
    rein.run(call("read", path="web/app/a.txt"), DONE, flags=["--continue"])
    assert marks_by_request(server)[-1] == ["MARK-web"]


def test_a_subfolders_instructions_come_again_after_a_clear(rein, server, rpc):
    rein.file("web/AGENTS.md", "MARK-web")
    rein.file("web/a.txt", "a")
    client = rpc()
    for _ in range(2):
        client.run(bash("cat web/a.txt"), DONE)
        assert marks_by_request(server)[-1] == ["MARK-web"]
        client.command("clear")


def test_a_subagent_gets_a_subfolders_instructions_too(rein, server):
    rein.file("web/AGENTS.md", "MARK-web")
    rein.file("web/a.txt", "a")
    rein.run(call("agent", task="Look."), call("read", path="web/a.txt"), say("Seen."), DONE)
    assert marks_by_request(server) == [[], [], ["MARK-web"], []]


def test_a_package_a_hidden_file_or_a_link_gives_no_instructions(rein, server):
    folders = ["node_modules/p", "denied", "linked"]
    for name in ("node_modules/p/AGENTS.md", "denied/AGENTS.md", "../home/private.md"):
        rein.file(name, "MARK-no")
    for folder in folders:
        rein.file(f"{folder}/a.txt", "a")
    (rein.project / "linked/AGENTS.md").symlink_to(rein.home / "private.md")
    rein.settings("contextWindow: 100000\npermissions: {deny: [read(denied/AGENTS.md)]}\n")
    done = rein.run(*(call("read", path=f"{folder}/a.txt") for folder in folders), DONE)
    assert marks_by_request(server)[-1] == []
    assert ["is skipped" in notice["message"] for notice in done.named("notice")] == [True, True]


@pytest.mark.parametrize(
    "paths",
    [
        "paths: src/**/*.{ts,tsx}",
        "paths: lib/*.ts, **/*.tsx",
        'paths: ["lib/**", "src/"]',
        "paths:\n  - '*.tsx'  # components\n",
        "paths:\n- **/ui/*",
    ],
)
def test_a_rule_with_paths_waits_for_a_file_that_matches(rein, server, paths):
    rein.file(".claude/rules/ui.md", f"---\n{paths}\n---\nMARK-ui")
    files = [rein.file(name, "x") for name in ("notes.txt", "src/ui/a.tsx")]
    rein.run(*(call("read", path=str(path)) for path in files), DONE)
    assert marks_by_request(server) == [[], [], ["MARK-ui"]]
    assert "paths:" not in json.dumps(server.requests[-1].messages)
