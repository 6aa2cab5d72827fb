"""The help, the manual page and the completions, the last in real shells."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from driver import ROOT, Terminal
from scripted import say


def subcommands(rein):
    listed = rein("--help-all").out.split("Subcommands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listed, re.M)


def flags(text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M))


def test_the_help_fits_a_screen_and_names_every_subcommand(rein):
    done = rein("--help")
    lines = done.out.splitlines()
    assert (done.code, done.err) == (0, "")
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert set(subcommands(rein)) <= set(re.findall(r"\w+", done.out))
    assert rein("help").out == rein("-h").out == done.out


def test_each_subcommand_has_its_own_help_with_an_example_of_its_own_flags(rein):
    names = subcommands(rein)
    assert len(names) > 20
    for name in names:
        done = rein(name, "--help")
        assert done.code == 0 and f"Usage: rein {name} " in done.out
        assert rein("help", name).out == done.out
        example = re.search(r"^Example: rein (.*)", done.out, re.M)[1]
        words = shlex.split(example.split(" -- ")[0])
        assert words[0] == name
        assert {word for word in words if word.startswith("--")} <= flags(done.out)
        assert all(len(line) <= 80 for line in done.out.splitlines() if example not in line)


def test_the_manual_documents_every_flag(rein):
    docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    helps = [rein("--help-all").out] + [rein(name, "--help").out for name in subcommands(rein)]
    assert flags("".join(helps)) - set(re.findall(r"--[\w-]+", docs)) == set()


def test_the_manual_page_renders_cleanly_with_every_flag_and_subcommand(rein):
    groff = ["groff", "-man", "-Tascii", "-ww", "-P-cbou"]
    shown = subprocess.run(groff, input=rein("--manual-page").out, text=True, capture_output=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert flags(rein("--help-all").out) <= set(re.findall(r"--[\w-]+", shown.stdout))
    for name in subcommands(rein):
        assert f"rein {name} " in shown.stdout


def offered(rein, line):
    done = rein("completions", "candidates", "--", *line.split(" "))
    assert (done.code, done.err) == (0, "")
    return [row.split("\t")[0] for row in done.out.splitlines()]


@pytest.mark.parametrize(
    ("line", "want"),
    [
        ("se", ["sessions", "send"]),
        ("--model m se", ["sessions", "send"]),
        ("--model qwen3.5 : 4b ev", ["eval"]),
        ("a", ["attach", "answer", "acp", "agent.yaml"]),
        ("-p --max-", ["--max-turns", "--max-cost"]),
        ("--mode ", ["ask", "auto", "yolo"]),
        ("--mode=a", ["--mode=ask", "--mode=auto"]),
        ("--mode =", ["ask", "auto", "yolo"]),
        ("--mode = y", ["yolo"]),
        ("mcp --project lo", ["login", "logout"]),
        ("hook test pre", ["preGeneration", "preToolCall"]),
        ("ps --", ["--help", "--json"]),
        ("--schema ", []),
        ("check ", []),
        ("sandbox run -- --m", []),
    ],
)
def test_candidates_follow_from_the_words_before(rein, line, want):
    rein.file("agent.yaml", "")
    assert offered(rein, line) == want


def test_the_profiles_of_the_user_and_the_project_are_offered(rein):
    rein.settings("profiles: {fast: {model: a}, far: {model: b}, slow: {model: c}}")
    rein.file(".rein/agent.yaml", "profiles: {fast: {model: d}, fair: {model: e}}")
    assert offered(rein, "--profile f") == ["fair", "far", "fast"]
    rein.file(".rein/agent.yaml", "profiles: [")
    assert offered(rein, "--profile f") == ["far", "fast"]


def test_sessions_are_offered_with_their_prompts_made_inert(rein):
    session = rein.run(say("ok"), prompt="one\ttwo\nthree \x1b[31m").end["session_id"]
    for line in ("--resume ", "sessions show ", "attach "):
        assert offered(rein, line) == [session]
    shown = rein("completions", "candidates", "--", "stop", "").out
    assert "one two three" in shown and "\x1b" not in shown


SHELLS = {
    "bash": (["--norc"], 'eval "$(rein completions bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -u -D; eval "$(rein completions zsh)"'),
    "fish": (["--no-config"], "rein completions fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_subcommands_flags_values_and_files(rein, shell):
    options, loading = SHELLS[shell]
    rein.file("team-settings.yaml", "maxTurns: 4321\n")
    rein.env |= {"PATH": f"{os.path.dirname(rein.binary)}:{rein.env['PATH']}", "TERM": "vt100"}
    rein.binary = shutil.which("setsid")
    terminal = Terminal(rein, "--ctty", "--wait", shell, *options, "-i")
    terminal.type(f"{loading}; printf 'lo%sed\\n' ad")
    terminal.expect("loaded")
    terminal.type("rein chec\t--harn\tpl\t--json team-s\t")
    terminal.expect('"harness":"plain"')
    terminal.expect('"maxTurns":4321')
    terminal.type("exit")
    assert terminal.finish() == 0


def test_an_unknown_shell_is_named_with_the_known_ones(rein):
    done = rein("completions", "tcsh")
    assert (done.code, done.out) == (2, "")
    assert "`tcsh`" in done.err and "bash, zsh or fish" in done.err
