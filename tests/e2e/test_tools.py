"""The built-in tools, as a model uses them."""

import ctypes
import os
import re
import stat

import pytest

from driver import assert_valid_history, ends
from scripted import DONE, bash, call

pytestmark = pytest.mark.usefixtures("each_harness")


def only(rein, reply):
    (result,) = rein.run(reply, DONE).results
    return result


def as_read(harness, text, first=1):
    """The text as `read` shows it: with line numbers, except to a small model."""
    lines = enumerate(text.splitlines(keepends=True), first)
    return text if harness == "guided" else "".join(f"{n}→{line}" for n, line in lines)


def test_a_command_reports_both_streams_and_its_exit_code(rein):
    assert only(rein, bash("echo out; echo err >&2; exit 7")) == (
        "failed",
        "out\nerr\n[exit code 7]",
    )


def test_a_command_has_no_terminal_input_editor_or_stray_descriptor(rein):
    probe = "cat; (: </dev/tty) 2>/dev/null || echo no-tty; echo $GIT_EDITOR $PAGER $GIT_TERMINAL_PROMPT"
    assert only(rein, bash(probe + "; ls /proc/$$/fd; true")) == (
        "completed",
        "no-tty\ntrue cat 0\n0\n1\n2\n",
    )


@pytest.mark.usefixtures("no_sandbox")
def test_a_timeout_ends_children_that_ignore_term_or_leave_the_group(rein):
    command = "trap '' TERM; sleep 99 & echo $!; timeout 99 sleep 99 & echo $!; wait"

    def check(request):
        pids = re.findall(r"^\d+$", request.messages[-1]["content"], re.M)
        return call("read", path=f"ended-{[ends(int(pid)) for pid in pids]}")

    done = rein.run(bash(command, timeout=0.5), check, DONE)
    assert done.results[0][0] == "timed_out"
    assert "timed out after 500ms" in done.results[0][1]
    assert "ended-[True, True]" in done.results[1][1]


@pytest.mark.parametrize(
    ("said", "advice"),
    [("Input is not from a terminal", "nobody can type"), ("Compiling", "a longer timeout")],
)
def test_only_a_command_that_wants_no_keyboard_is_offered_more_time(rein, said, advice):
    ((status, text),) = rein.run(bash(f"echo {said}; sleep 99", timeout=1), DONE).results
    assert (status, advice in text) == ("timed_out", True)


@pytest.mark.usefixtures("no_sandbox")
def test_a_background_child_holds_up_nothing_lives_on_and_ends_with_rein(rein):
    os.mkfifo(rein.project / "go")
    os.mkfifo(rein.project / "back")
    child = "(cat go; echo to-a-forgotten-pipe; echo alive > back; exec sleep 99) & echo $!"
    done = rein.run(bash(child), bash("echo > go; cat back"), DONE)
    assert done.results[1] == ("completed", "alive\n")
    assert ends(int(done.results[0][1]))


@pytest.mark.usefixtures("no_sandbox")
def test_a_job_can_be_read_and_stopped(rein):
    start = bash("echo $$; exec sleep 99", background=True)
    done = rein.run(
        start, call("job", id=1), call("job", id="1", stop=True), call("job", id=2), DONE
    )
    started, looked, stopped, missing = done.results
    assert "Started job 1" in started[1]
    assert re.fullmatch(r"\d+\n\[job 1 is still running after \S+\]", looked[1])
    assert stopped == ("completed", "[stopped before it ended]\n[job 1 has ended]")
    assert missing[0] == "failed"
    assert ends(int(looked[1].split()[0]))


def test_a_job_that_fails_counts_as_a_failed_command(rein):
    done = rein.run(bash("exit 4", background=True), call("job", id=1), DONE)
    assert done.results[1] == ("failed", "[exit code 4]\n[job 1 has ended]")
    assert done.end["evidence"]["failed_commands"] == ["exit 4"]


def test_read_gives_a_range_and_says_how_to_go_on(rein, each_harness):
    rein.file("a", "one\r\ntwo\r\nthree\r\nfour")
    script = [call("read", path="a", offset=2, limit=2), call("read", path="a", offset=4)]
    assert rein.run(*script, call("read", path="a", offset=5), DONE).results == [
        (
            "completed",
            as_read(each_harness, "two\nthree\n", 2)
            + "[Lines 2 to 3 are shown. Go on with offset 4.]",
        ),
        ("completed", as_read(each_harness, "four", 4)),
        ("failed", "Error: a has only 4 lines. Give a smaller offset."),
    ]


@pytest.mark.parametrize(
    "path, said",
    [("binary", "binary file"), ("pipe", "not a regular file"), ("binery", "is binary")],
)
def test_read_refuses_what_it_cannot_show(rein, path, said):
    rein.file("binary", b"\0\1\2")
    os.mkfifo(rein.project / "pipe")
    status, text = only(rein, call("read", path=path))
    assert status == "failed"
    assert said in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_read_and_edit_keep_a_files_encoding_and_line_ends(rein, encoding, each_harness):
    path = rein.file("a", "café\r\nold\r\nend".encode(encoding))
    done = rein.run(
        call("read", path="a"), call("edit", path="a", old="old\nend", new="new\n+\nend"), DONE
    )
    assert done.results[0][1] == as_read(
        each_harness, ("caf\ufffd" if encoding == "latin-1" else "café") + "\nold\nend"
    )
    assert path.read_bytes() == "café\r\nnew\r\n+\r\nend".encode(encoding)


@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_write_keeps_the_mark_and_line_ends_that_the_model_never_saw(rein):
    path = rein.file("a", b"\xef\xbb\xbfone\r\n")
    rein.run(call("read", path="a"), call("write", path="a", content="two\nthree\n"), DONE)
    assert path.read_bytes() == b"\xef\xbb\xbftwo\r\nthree\r\n"


def test_a_watcher_sees_a_new_file_closed_under_its_name(rein):
    libc, close_write_or_moved_to = ctypes.CDLL(None), 0x88
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as watch:
        libc.inotify_add_watch(watch.fileno(), bytes(rein.project), close_write_or_moved_to)
        rein.run(call("write", path="new.txt", content="x"), DONE)
        assert b"new.txt\0" in watch.read(65536)


def test_write_makes_folders_and_leaves_nothing_else(rein):
    only(rein, call("write", path="new/deep/-a b.txt", content="text"))
    assert [p.read_text() for p in rein.project.rglob("*") if p.is_file()] == ["text"]


@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_a_write_replaces_the_file_whole_and_keeps_its_mode_and_symlink(rein):
    target = rein.file("script", "old")
    target.chmod(0o751)
    (rein.project / "link").symlink_to("script")
    with target.open() as reader:
        rein.run(call("read", path="link"), call("write", path="link", content="new"), DONE)
        assert reader.read() == "old"
    assert (rein.project / "link").is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o751)


def test_an_edit_keeps_hard_links(rein):
    os.link(rein.file("a", "old text"), rein.project / "b")
    only(rein, call("edit", path="a", old="old text", new="new"))
    assert (rein.project / "b").read_text() == "new"


def test_a_file_that_changed_since_it_was_read_is_not_overwritten(rein):
    path = rein.file("a", "one\n")
    write = {"path": "a", "content": "mine\n"}
    script = [
        call("read", path="a"),
        bash("echo theirs >> a"),
        call("edit", path="a", old="one", new="1"),
    ]
    done = rein.run(*script, call("write", **write), DONE)
    assert path.read_text() == "1\ntheirs\n"
    assert "changed since you read it" in done.results[2][1]
    assert done.results[3][0] == "failed"
    rein.run(call("read", path="a"), call("write", **write), DONE, flags=["--continue"])
    assert path.read_text() == "mine\n"


def test_a_change_between_two_runs_of_a_session_is_noticed(rein):
    rein.run(call("write", path="a", content="first"), DONE)
    path = rein.file("a", "the user's")
    rein.run(call("write", path="a", content="second"), DONE, flags=["--continue"])
    assert path.read_text() == "the user's"


@pytest.mark.parametrize(
    "reply, said",
    [
        (call("edit", path="a", old="keep"), "`new` is missing"),
        (call("edit", path="a", old="keep", new=None), "`new` is missing"),
        (call("edit", path="a", old="keep", new=1), "`new` must be of type string"),
        (call("edit", path="a", old_string="keep", new=""), "(the nearest is `old`)"),
        (call("edit", "{path: a}"), "not valid JSON"),
        (call("edit", "[]"), "not a JSON object"),
        (call("edit", ""), "`path` is missing"),
    ],
)
@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_wrong_arguments_run_nothing_and_name_the_parameters(rein, server, reply, said):
    path = rein.file("a", "keep")
    done = rein.run(reply, DONE)
    ((status, text),) = done.results
    assert (status, done.named("tool_result")[0]["executed"]) == ("failed", False)
    assert said in text
    listed = (
        "path (string), old (string, optional), new (string, optional), all (boolean, optional)"
    )
    assert ("`path`, `old` and `new`" if said == "`new` is missing" else listed) in text
    assert path.read_text() == "keep"
    assert_valid_history(server.requests[-1].messages)


@pytest.mark.parametrize("each_harness", ["guided"], indirect=True)
def test_a_small_model_is_told_only_of_the_parameters_that_it_was_offered(rein):
    _, text = only(rein, call("edit", path="a", old="x", new=1))
    assert text.endswith("path (string), old (string), new (string), all (boolean, optional).")


def test_malformed_arguments_appear_raw_in_events(rein):
    assert (
        rein.run(call("bash", "{oops}"), DONE).named("tool_result")[0]["tool_args_raw"] == "{oops}"
    )


def test_an_unknown_tool_lists_the_real_ones(rein, each_harness):
    more = ", glob, todo, fetch, agent" if each_harness == "plain" else ""
    rein.settings("bashTool: false\n")
    assert only(rein, bash("true"))[1].endswith(f"The tools are: read, write, edit, grep{more}.")


@pytest.fixture
def tree(rein):
    rein.file(".gitignore", "ignored.py\nnode_modules/\n")
    for name in ["a.py", "src/b.py", "src/deep/c.txt", ".hidden/d.py", "ignored.py"]:
        rein.file(name, "-x needle\n")
    rein.file("node_modules/e.py", "needle\n")
    rein.file(".git/f.py", "needle\n")


@pytest.mark.parametrize(
    "pattern, found",
    [
        ("*.py", ".hidden/d.py a.py src/b.py"),
        ("src/*", "src/b.py"),
        ("./src/**/*.{py,txt}", "src/b.py src/deep/c.txt"),
        ("**/[!a-b].*", ".hidden/d.py src/deep/c.txt"),
        ("none/*", "No files match."),
    ],
)
def test_glob_lists_what_matches_and_is_not_ignored(rein, tree, pattern, found):
    assert only(rein, call("glob", pattern=pattern))[1].split() == found.split()


def test_grep_searches_what_is_not_ignored(rein, tree):
    script = [
        call("grep", pattern="needle$", glob="*.py"),
        call("grep", pattern="-x", path="src/deep"),
        call("grep", pattern="absent"),
        call("grep", pattern="("),
    ]
    by_glob, by_path, nothing, wrong = rein.run(*script, DONE).results
    assert by_glob[1].split("\n") == [
        f"{n}:1:-x needle" for n in (".hidden/d.py", "a.py", "src/b.py")
    ]
    assert by_path == ("completed", "src/deep/c.txt:1:-x needle")
    assert nothing == ("completed", "No matches.")
    assert wrong[0] == "failed" and "unclosed group" in wrong[1]


def test_the_calls_of_one_reply_take_effect_in_order(rein, each_harness):
    rein.file("a", "1")
    reply = (
        call("read", path="a") + call("edit", path="a", old="1", new="2") + call("read", path="a")
    )
    texts = [
        text
        for _, text in rein.run(reply + bash("echo 3 > a") + call("read", path="a"), DONE).results
    ]
    assert texts[::2] == [as_read(each_harness, text) for text in ("1", "2", "3\n")]


def test_a_read_in_the_same_reply_does_not_excuse_a_stale_write(rein):
    path = rein.file("a", "one\n")
    both = call("read", path="a") + call("write", path="a", content="mine\n")
    rein.run(call("read", path="a"), bash("echo theirs >> a"), both, DONE)
    assert path.read_text() == "one\ntheirs\n"


@pytest.mark.parametrize("content", [b"K=sk-not-a-real-key\n", b"caf\xe9\n", b"x" * 3000], ids=len)
def test_writing_back_what_read_could_not_show_is_refused(rein, content):
    rein.env["OPENAI_API_KEY"] = "sk-not-a-real-key"
    path = rein.file("a", content)

    def write_back(request):
        return call("write", path="a", content=request.messages[-1]["content"] + "more\n")

    assert "would destroy" in rein.run(call("read", path="a"), write_back, DONE).results[1][1]
    assert path.read_bytes() == content


@pytest.mark.usefixtures("no_sandbox")
def test_a_job_that_puts_itself_in_the_background_can_still_be_stopped(rein):
    start = bash("sleep 99 & echo $!", background=True)

    def check(request):
        return call("read", path=f"ended-{ends(int(request.messages[-3]['content'].split()[0]))}")

    done = rein.run(start, call("job", id=1), call("job", id=1, stop=True), check, DONE)
    assert "ended-True" in done.results[3][1]


@pytest.mark.parametrize(
    "path, glob, found",
    [
        ("src", "deep/*", "src/deep/c.txt"),
        ("", "./src/**/*.txt", "src/deep/c.txt"),
        ("", "!*.py", "src/deep/c.txt"),
        ("src", "*.py,*.txt", "src/b.py src/deep/c.txt"),
        ("", "**/*.py", ".hidden/d.py a.py src/b.py"),
    ],
)
def test_greps_glob_is_read_as_models_write_it(rein, tree, path, glob, found):
    _, text = only(rein, call("grep", pattern="needle", path=path, glob=glob))
    assert [line.split(":")[0] for line in text.split("\n")] == found.split()


def test_glob_finds_names_with_brackets(rein):
    rein.file("app/[id]/page.tsx", "")
    assert only(rein, call("glob", pattern="app/[id]/*.tsx"))[1] == "app/[id]/page.tsx"


def test_a_malformed_tool_name_does_not_stay_in_the_history(rein, server):
    rein.run(call("functions.read file", path="a"), DONE)
    assert (
        server.requests[1].messages[2]["tool_calls"][0]["function"]["name"] == "functions_read_file"
    )
