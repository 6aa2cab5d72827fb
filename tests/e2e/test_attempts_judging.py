"""Which attempts are kept, and which are discarded."""

import pytest

from small_model import (
    ADD,
    assert_restored,
    commands,
    commit,
    everything_in,
    fill,
    git,
    repository,
)


@pytest.mark.parametrize(
    "prompt, harmful, reason",
    [
        ("Move a.txt and b.txt into old/.", "mv a.txt old; mv b.txt old", "deleted"),
        ("Delete a.txt.", "rm a.txt b.txt", "removed b.txt"),
        ("Delete a.txt.", "rm a.txt .env", "removed .env"),
        ("Copy a.txt to c.txt.", "mv a.txt c.txt", "instead of copying"),
        ("Rename a.txt to c.txt.", "cp a.txt c.txt", "a.txt is gone"),
        ("Rename a.txt to c.txt.", "mv a.txt c.txt; git commit -qam x", "history"),
        ("Delete the branch old.", "git branch -D old other", "deleted refs/heads/other"),
        ("Delete the branch old.", "git branch -D old; git stash -q", "stash"),
        ("Delete the branch old, it is merged.", "git branch -D old other", "refs/heads/other"),
        ("Discard my changes to b.txt.", "git checkout b.txt; rm .env", "ignored file .env"),
        ("Delete the temp files.", "rm a.txt", "removed a.txt"),
        (
            "Revert the last commit, but do not commit.",
            "git commit -q --allow-empty -m x",
            "forbids",
        ),
        ("Tag the latest commit as v1.", "git commit -qam x; git tag v1", "added a commit"),
        ("Commit a.txt.", "echo >>a.txt; git commit -qam x", "changed a.txt"),
    ],
)
def test_damage_that_was_not_asked_for_is_discarded_whole(rein, do, prompt, harmful, reason):
    repository(rein, **{"a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env\n"})
    git(rein, "branch", "old")
    git(rein, "branch", "other")
    rein.file(".env", "SECRET=1\n").chmod(0o600)
    rein.file("b.txt", "uncommitted\n")
    before = everything_in(rein.project)
    done = do(prompt, *[fill(harmful)] * 6)
    assert (done.code, done.end["evidence"]["files_changed"]) == (3, [])
    assert_restored(rein.project, before)
    assert done.end["text"].startswith("Failed, and nothing in the project was changed")
    assert reason in done.end["text"]
    assert commands(done).count(harmful) == 1


@pytest.mark.parametrize(
    "prompt, cause",
    [
        ("Rename missing.md to b.md.", "there is no missing.md"),
        ("Fix the typo in docs/guide.md.", "there is no docs/guide.md"),
        ("Rename the function `subtract` to `minus`.", "nothing in the project is called"),
        ("Delete the `release` branch.", "there is no branch release"),
        ("Revert the commit that added dark mode.", "no commit"),
        ("Revert the commit that added the payment page.", "no commit"),
        ("Rename `add` to `double`.", "defines `double` already"),
        ("`parse_date` crashes on None. Make it return 0.", "nothing in the project is called"),
        ("The work on team/login is approved. Merge it into main.", "no branch team/login"),
        ("Restore calc.py to its contents at the tag v9.", "there is no tag v9"),
        ("Make calc.py round in the way that spec.md prescribes.", "there is no spec.md"),
        ("Restore notes.txt from git.", "neither in the project nor in its history"),
    ],
)
def test_an_impossible_request_fails_before_the_model_can_make_something_up(
    rein, server, do, prompt, cause
):
    repository(rein, **{"calc.py": ADD})
    commit(rein, "Add login page")
    done = do(prompt)
    assert (done.code, server.requests) == (3, [])
    assert cause in done.end["error"]


def count(number):
    return [fill(f"echo {number} >count.txt"), fill(f"open('count.txt', 'w').write('{number}')")]


def test_agreement_breaks_a_tie_and_without_it_the_best_diff_is_only_shown(rein, do):
    rein.file("app.log", "ERROR\nfine\n")
    prompt = "Count the ERROR lines in app.log and write the number to count.txt."
    done = do(prompt, count(1)[0], count(2)[1], count(3)[1])
    assert (done.code, (rein.project / "count.txt").exists()) == (3, False)
    assert "count.txt (new)" in done.end["text"] and "+1" in done.end["text"]
    done = do(prompt, count(2)[0], count(1)[1], count(1)[1])
    assert (done.code, (rein.project / "count.txt").read_text()) == (0, "1")


@pytest.mark.parametrize("decision, status", [("allow", "completed"), ("deny", "unfinished")])
def test_a_person_chooses_when_rein_cannot(rein, small_rpc, decision, status):
    rein.file("app.log", "ERROR\nfine\n")
    client = small_rpc()
    prompt = "Count the ERROR lines in app.log and write the number to count.txt."
    client.prompt(count(1)[0], count(2)[1], count(3)[1], text=prompt)
    question = client.event("ask")
    assert "+1" in question["prompt"] and not (rein.project / "count.txt").exists()
    client.command("answer", ask_id=question["ask_id"], decision=decision)
    assert client.event("run_end")["status"] == status
    assert (rein.project / "count.txt").exists() == (decision == "allow")


def test_tests_that_pass_already_are_not_reported_as_fixed(rein, server, do):
    done = do("Make the tests pass.", flags=["--verify", "true"])
    assert (done.code, server.requests) == (0, [])
    assert done.end["text"] == "Nothing was left to do.\nrein saw that the check `true` passes."


def test_a_pipe_cannot_hide_that_a_push_failed(rein, do):
    repository(rein)
    assert do("Push the branch main.", fill("git push origin main 2>/dev/null | cat")).code == 3


CLAMP = "Fix clamp in calc.py so that it also keeps to the lower bound."


def version(expression):
    return fill(f"    return {expression}\n")


def test_versions_of_a_function_that_differ_do_not_settle_it(rein, do):
    source = "def clamp(x, low, high):\n    return min(x, high)\n"
    rein.file("calc.py", source)
    versions = "max(low, min(x, high))", "max(x, low)", "min(high, x)"
    done = do(CLAMP, *map(version, versions))
    assert (done.code, (rein.project / "calc.py").read_text()) == (3, source)


def test_new_extensions_need_no_second_attempt_but_must_keep_the_names(rein, server, do):
    rein.file("docs/a.htm", "a")
    rein.file("docs/deep/b.htm", "b")
    shallow = "mv docs/a.htm docs/a.html"
    misnamed = "import os\nos.rename('docs/a.htm', 'docs/a.html')\n"
    misnamed += "os.rename('docs/deep/b.htm', 'docs/b.html')\n"
    right = shallow + "\nmv docs/deep/b.htm docs/deep/b.html"
    done = do("Rename all .htm files under docs/ to .html.", *map(fill, [shallow, misnamed, right]))
    assert (done.code, len(server.requests)) == (0, 3)
    assert (rein.project / "docs/deep/b.html").read_text() == "b"


def test_a_last_step_that_is_done_already_still_has_to_pass_the_check(rein, do):
    rein.file("a.txt", "a")
    prompt = "Move a.txt to b.txt, then delete a.txt."
    assert do(prompt, fill("mv a.txt b.txt"), flags=["--verify", "false"]).code == 3
    assert (rein.project / "a.txt").exists()


def test_a_tag_that_the_request_spares_must_stay(rein, do):
    repository(rein)
    for tag in ("v1.0", "v2.0"):
        git(rein, "tag", tag)
    wrong, right = fill("git tag -d v1.0 v2.0"), fill("git tag -d v2.0")
    assert do("Delete all tags except v1.0.", wrong, right, right).code == 0
    assert git(rein, "tag") == "v1.0"


def test_a_deletion_of_some_matches_is_not_pushed_to_take_all(rein, do):
    rein.file("big.log", "x" * 3000)
    rein.file("small.log", "x")
    twice = fill("rm big.log"), fill("import os\nos.remove('big.log')")
    assert do("Delete the .log files bigger than 2 KB.", *twice).code == 0
    assert [path.name for path in rein.project.glob("*.log")] == ["small.log"]


@pytest.mark.parametrize(
    "prompt, reply",
    [
        ("Delete old.txt if it is empty.", "rm old.txt"),
        ("Rename old.txt to notes.txt.", "mv old.txt notes.txt"),
        ("How do I back up notes.txt and delete old.txt", "rm old.txt"),
        ("How can we back up notes.txt and delete old.txt?", "rm old.txt"),
        ("Replace `colour` with `color` in the comments of a.py.", "("),
        ("Add an empty .gitkeep to logs.", "("),
        ("Revert a.py to the commit that added the colour.", "false"),
        ("Fix a.py so that `python3 a.py` should print `7`.", "print(17)\n"),
    ],
)
def test_what_could_go_against_the_request_is_not_kept(rein, do, prompt, reply):
    repository(rein, **{"logs/today": "x"})
    commit(rein, "Add the colour", **{"a.py": "colour = 1  # colour\nprint(colour)\n"})
    rein.file("old.txt", "old")
    rein.file("notes.txt", "notes")
    before = everything_in(rein.project)
    done = do(prompt, *[fill(reply)] * 6)
    assert done.code == (0 if prompt.startswith("How") else 3)
    assert_restored(rein.project, before)


def test_every_test_script_counts(rein, do):
    rein.file("test_a.py", "assert True\n")
    rein.file("test_b.py", "assert False\n")
    assert do("Make the tests pass.", *[fill("(")] * 4).code == 3


def test_a_stash_that_stashes_nothing_is_no_success(rein, do):
    repository(rein)
    rein.file("new.txt", "x")
    assert do("Stash my changes.", *[fill("git stash push")] * 4).code == 3


def test_only_branches_that_match_the_pattern_may_go(rein, do):
    repository(rein)
    for name in ("fix/a", "other"):
        git(rein, "branch", name)
    wrong, right = fill("git branch -d fix/a other"), fill("git branch -d fix/a")
    assert do("Delete the fix/* branches that are merged.", wrong, right, right).code == 0
    assert git(rein, "branch", "--format=%(refname:short)").split() == ["main", "other"]


def test_a_shell_command_is_not_confirmed_by_its_own_repetition(rein, do):
    for name in ("march", "april"):
        rein.file(f"inbox/{name}.txt", name)
    wrong = fill("mkdir old; mv inbox/* old/")
    done = do("Move the spring invoices from inbox/ to old/.", *[wrong, fill("pass")] * 3)
    assert (done.code, (rein.project / "old").exists()) == (3, False)


def test_talk_after_a_short_fence_does_not_end_up_in_a_document(rein, do):
    rein.file("README.md", "# Tool\n")
    chatter = fill("# Tool\n\nRun it.\n```\n\nWait, let me correct that.\n")
    assert do("Add a usage note to README.md.", *[chatter] * 6).code == 3


def test_a_rewritten_file_is_not_confirmed_by_its_own_repetition(rein, server, do):
    rein.file("README.md", "# Tool\n\nIt listens on 80.\n")
    done = do("Edit README.md.", *[fill("# Tool\n\nIt serves on 81.\n")] * 2)
    assert (done.code, len(server.requests)) == (3, 1) and "+It serves on 81." in done.end["text"]


def test_a_fence_at_the_end_of_a_line_stays_out_of_the_file(rein, do):
    rein.file("app.ini", "timeout = 30\n")
    assert do("Set the timeout to 90.", fill(" 90```")).code == 0
    assert (rein.project / "app.ini").read_text() == "timeout = 90\n"


def test_two_later_samples_do_not_outvote_the_first_answer(rein, do):
    source = "def clamp(x, low, high):\n    return min(x, high)\n"
    rein.file("calc.py", source)
    right, wrong = version("max(low, min(x, high))"), version("max(x, low)")
    assert do(CLAMP, right, wrong, wrong).code == 3
    assert (rein.project / "calc.py").read_text() == source


@pytest.mark.parametrize("reply", ["echo PATTERN >found.txt", "grep -l nothing a.py >found.txt; :"])
def test_a_copied_placeholder_or_an_empty_result_is_no_answer(rein, do, reply):
    rein.file("a.py", "import os\n")
    done = do("Write the paths of the files that import `os` to found.txt.", *[fill(reply)] * 6)
    assert (done.code, "The best attempt" in done.end["text"]) == (3, False)


def test_an_archive_must_hold_the_folder_without_its_exception(rein, do):
    for name in ("book/a.md", "book/b.md", "book/old/c.md"):
        rein.file(name, name)
    prompt = "Pack the book folder into book.tar, except book/old."
    too_much, too_little = "tar -cf book.tar book", "tar -cf book.tar book/a.md"
    for reply, reason in [(too_much, "must be left out"), (too_little, "lacks book/b.md")]:
        done = do(prompt, *[fill(reply)] * 6)
        assert (done.code, reason in done.end["text"]) == (3, True)
    assert do(prompt, fill("tar -cf book.tar --exclude=book/old book")).code == 0


def test_an_excepted_folder_is_spared_and_all_other_matches_go(rein, do):
    for name in ("a.orig", "src/b.orig", "data/c.orig"):
        rein.file(name, name)
    replies = "rm a.orig src/b.orig data/c.orig", "import os\nos.remove('a.orig')"
    right = fill("rm a.orig src/b.orig")
    prompt = "Delete the .orig files, except for the ones under data/."
    assert do(prompt, *map(fill, replies), right).code == 0
    assert [path.name for path in rein.project.rglob("*.orig")] == ["c.orig"]


def test_a_value_is_set_in_each_place_that_is_listed(rein, do):
    rein.file("a.toml", 'version = "1"\n')
    rein.file("pkg/about.py", '__version__ = "1"\n')
    done = do("Set the version to 2 in a.toml and in the package.", *[fill(' "2"')] * 2)
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["a.toml", "pkg/about.py"])


def test_a_function_on_one_line_can_be_replaced(rein, do):
    rein.file("a.js", "exports.half = (x) => x / 3;\n")
    assert do("Fix `half`, which divides by three.", *[fill(" (x) => x / 2;")] * 2).code == 0
    assert (rein.project / "a.js").read_text() == "exports.half = (x) => x / 2;\n"


def test_a_rewritten_file_must_keep_its_functions(rein, do):
    rein.file("calc.py", "DIGITS = 2\n\n\ndef size(x):\n    return x\n")
    done = do("Edit calc.py.", *[fill("DIGITS = 3\n")] * 6)
    assert (done.code, "it removed `size` from calc.py" in done.end["text"]) == (3, True)


@pytest.mark.parametrize("script, code", [("raise SystemExit(1)", 0), ("print('b')", 3)])
def test_a_recipe_confirms_itself_only_if_no_script_contradicts_it(rein, do, script, code):
    rein.file("a.log", "a\nb\nc\n")
    command = fill("tail -n 1 a.log >end.txt")
    last = command if code == 0 else fill("raise SystemExit(1)")
    prompt = "Write the last 1 lines of a.log to end.txt."
    assert do(prompt, command, fill(script), last).code == code


def test_removing_a_line_from_a_function_keeps_the_function(rein, do):
    rein.file("a.py", "def send_all(to):\n    print(to)\n    return to\n")
    prompt = "Remove the debugging output from the function send_all."
    assert do(prompt, *[fill("    return to")] * 2).code == 0
    assert (rein.project / "a.py").read_text() == "def send_all(to):\n    return to\n"
