"""Line numbers, several edits in one call, and grep's options."""

import json
import shutil

import pytest

from scripted import DONE, call

pytestmark = pytest.mark.usefixtures("plain")
TEXT = "def f():\n\treturn 1\n\nf()\n"


def test_read_numbers_lines_except_for_a_small_model(rein):
    rein.file("a", TEXT)
    read = call("read", path="a", offset=2)
    assert rein.run(read, DONE).results[0][1] == "2→\treturn 1\n3→\n4→f()\n"
    assert rein.run(read, DONE, flags=["--harness", "guided"]).results[0][1] == TEXT[9:]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit", {"old": "1→def f():\n2→\treturn 1", "new": "1→def f():\n\tg()\n2→\treturn 2"}),
        ("edit", {"old": "2→\treturn 1", "new": "\tg()\n\treturn 2"}),
        ("edit", {"old": "\treturn 1", "new": "2→\tg()\n3→\treturn 2"}),
        ("write", {"content": "1→def f():\n\tg()\n2→\treturn 2\n3→\n4→f()\n"}),
    ],
)
def test_copied_line_numbers_do_not_reach_the_file(rein, tool, arguments):
    path = rein.file("a", TEXT)
    done = rein.run(call("read", path="a"), call(tool, path="a", **arguments), DONE)
    assert path.read_text() == "def f():\n\tg()\n\treturn 2\n\nf()\n"
    assert "line numbers that read shows were left out" in done.results[1][1]


def test_text_that_only_looks_numbered_is_kept(rein):
    done = rein.run(
        call("write", path="a", content="1→2\n2→3\n"),
        call("edit", path="a", old="1→2", new="1→4"),
        call("edit", path="a", old="2→2→3", new="2→5"),
        DONE,
    )
    assert (rein.project / "a").read_text() == "1→4\n2→5\n"
    assert "If those are read's line numbers" in done.results[0][1]


def test_several_edits_apply_in_order_and_keep_line_ends(rein):
    path = rein.file("a", "x x\r\ny\r\n")
    edits = [{"old": "x", "new": "z", "all": True}, {"old": "z\ny", "new": "w\nv"}]
    done = rein.run(call("edit", path="a", edits=edits), DONE)
    assert (done.results, path.read_bytes()) == (
        [("completed", "Edited a in 3 places.")],
        b"z w\r\nv\r\n",
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"edits": [{"old": "x", "new": "y"}, {"old": "q", "new": "r"}]}, "edit 2 of 2 failed"),
        ({"edits": [{"old": "x", "new": "y"}], "old": "x", "new": "z"}, "both `edits` and"),
        ({"edits": [{"old": "x"}]}, "nothing ran"),
        ({"edits": []}, "`old` is missing"),
        ({"old": "x"}, "`new` is missing"),
    ],
)
def test_one_bad_edit_changes_nothing(rein, arguments, said):
    path = rein.file("a", "x\n")
    ((status, text),) = rein.run(call("edit", path="a", **arguments), DONE).results
    assert (status, said in text, path.read_text()) == ("failed", True, "x\n")


def test_a_claude_code_hook_sees_every_edit(rein):
    hook = {"hooks": [{"type": "command", "command": 'cat > "$HOME/log"'}], "matcher": "Edit"}
    rein.file(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [hook]}}))
    rein.file("a", "x y\n")
    edits = [{"old": "x", "new": "1"}, {"old": "y", "new": "2"}]
    rein.run(call("edit", path="a", edits=edits), DONE, flags=["--trust"])
    seen = json.loads((rein.home / "log").read_text())["tool_input"]
    assert (seen["new_string"], seen["edits"][1]["old_string"]) == ("1\n2", "y")


@pytest.mark.parametrize("programs", [["rg"], ["sh", "find", "grep"]], ids=["ripgrep", "grep"])
def test_grep_shows_context_ignores_case_and_lists_names(rein, tmp_path, programs):
    (tmp_path / "bin").mkdir()
    for name in programs:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    rein.env["PATH"] = str(tmp_path / "bin")
    rein.file("a-1", "Hit\n--\nc\nd\ne:\nhit\n")
    rein.file("b", "hit\nhit\n")
    done = rein.run(
        call("grep", pattern="hit", context=1, ignore_case=True),
        call("grep", pattern="Hit"),
        call("grep", pattern="HIT", ignore_case=True, names_only=True, context=1),
        DONE,
        flags=["--sandbox", "off"],
    )
    assert [text for _, text in done.results] == [
        "a-1:1:Hit\na-1-2---\n--\na-1-5-e:\na-1:6:hit\n--\nb:1:hit\nb:2:hit",
        "a-1:1:Hit",
        "a-1\nb",
    ]
