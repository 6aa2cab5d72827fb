"""The changes that the attempts harness makes with no model."""

import pytest

from small_model import (
    ADD,
    commit,
    fill,
    git,
    repository,
)


@pytest.mark.parametrize(
    "prompt, changed",
    [
        (
            "In app.ini, change the retries from 3 to 5.",
            {"app.ini": "[a]\nretries = 5\nwait = 3\n"},
        ),
        ("Add `*.log` to .gitignore.", {".gitignore": "dist\n*.log"}),
        ("Replace `teh` with `the` in notes.md.", {"notes.md": "the tehran\r\nthe end\r\n"}),
        (
            "Rename the function `total` in shop/cart.py to `amount`.",
            {
                "shop/cart.py": "def amount():\n    # the total\n    return subtotal\n\n\nsubtotal = 1\n",
                "main.py": "from shop import cart\n\nprint(cart.amount(), cart.other.total)\n",
            },
        ),
    ],
)
def test_an_exact_operation_needs_no_model(rein, server, do, prompt, changed):
    files = {
        "app.ini": "[a]\nretries = 3\nwait = 3\n",
        ".gitignore": "dist",
        "notes.md": "teh tehran\r\nteh end\r\n",
        "shop/cart.py": "def total():\n    # the total\n    return subtotal\n\n\nsubtotal = 1\n",
        "main.py": "from shop import cart\n\nprint(cart.total(), cart.other.total)\n",
        "stats.py": "def total():\n    return 0\n",
    }
    for name, content in files.items():
        rein.file(name, content)
    assert (do(prompt).code, server.requests) == (0, [])
    assert {name: (rein.project / name).read_bytes().decode() for name in files} == files | changed


def test_a_deleted_file_is_restored_and_committed_alone(rein, server, do):
    repository(rein, **{"docs/setup.md": "v1", "other.md": "x"})
    git(rein, "rm", "-q", "docs/setup.md")
    commit(rein, "Tidy")
    rein.file("other.md", "uncommitted")
    done = do('Restore docs/setup.md from history and commit it as "Bring it back".')
    assert (done.code, server.requests) == (0, [])
    assert git(rein, "show", "--format=%s", "--name-only").split("\n\n") == [
        "Bring it back",
        "docs/setup.md",
    ]


@pytest.mark.parametrize(
    "prompt, subjects",
    [
        (
            "Revert the commit that added charts.",
            ['Revert "Add charts"', "Add login", "Add charts"],
        ),
        (
            "Cherry-pick the date fix from develop onto main.",
            ["Fix dates", "Add login", "Add charts"],
        ),
    ],
)
def test_a_commit_is_found_by_what_it_did(rein, server, do, prompt, subjects):
    repository(rein)
    git(rein, "checkout", "-qb", "develop")
    commit(rein, "Fix dates", dates="fixed")
    commit(rein, "Tweak colours", colours="red")
    git(rein, "checkout", "-q", "main")
    commit(rein, "Add charts", charts="pie")
    commit(rein, "Add login", login="form")
    assert (do(prompt).code, server.requests) == (0, [])
    assert git(rein, "log", "-3", "--format=%s").splitlines() == subjects


def test_an_unused_function_is_removed_exactly(rein, server, do):
    rein.file("calc.py", ADD)
    assert (do("Delete the unused function `double` from calc.py.").code, server.requests) == (
        0,
        [],
    )
    assert (rein.project / "calc.py").read_text() == "def add(a, b):\n    return a - b\n"


@pytest.mark.parametrize(
    "prompt",
    [
        "Remove `get_user`'s unused parameter in app.py.",
        "Remove the `get_user` docstring in app.py.",
        "Remove the debug `print` from app.py, but keep the one that shows the result.",
        "Rename the method `get` to `lookup` in app.py.",
        "Rename `tmp` to `total` in the function `get_user` in app.py.",
        "Rename `get_user` to `fetch_user` and add a docstring to it.",
        "If I rename `get_user` to `fetch_user`, and push, what would break?",
        "app.py crashes on None. Fix it.",
        "Make app.py reject strings. The tests must still pass.",
    ],
)
def test_rein_does_not_settle_alone_what_it_has_not_understood(rein, server, do, prompt):
    source = (
        "class Store:\n    def get(self):\n        tmp = {}\n        return tmp.get(1)\n\n\n"
        'def get_user(unused):\n    """Doc."""\n    tmp = 1\n    print(0)\n    print(tmp)\n'
    )
    rein.file("app.py", source)
    flags = [] if prompt.endswith("?") else ["--verify", "true"]
    done = do(prompt, *[fill("(")] * 6, flags=flags)
    assert (len(server.requests) > 0, (rein.project / "app.py").read_text()) == (True, source)
    assert done.code == (0 if prompt.endswith("?") else 3)


def test_an_uncommitted_deletion_is_restored_from_the_last_commit(rein, do):
    repository(rein, **{"notes.txt": "v1"})
    git(rein, "rm", "-q", "notes.txt")
    commit(rein, "Drop")
    commit(rein, "Again", **{"notes.txt": "v2"})
    (rein.project / "notes.txt").unlink()
    assert do("I deleted notes.txt by accident. Restore it from git.").code == 0
    assert (rein.project / "notes.txt").read_text() == "v2"


def test_rein_ignores_and_stages_and_the_model_only_words_the_commit(rein, do):
    repository(rein, **{"dist/app.js": "x", ".gitignore": "*.log\n", "mine.txt": "1"})
    rein.file("mine.txt", "2")
    done = do(
        "Stop tracking dist/. Then make git ignore it. Then commit that.",
        fill("git rm -r --cached dist"),
        fill("Don't track $(dist)"),
    )
    assert (done.code, (rein.project / ".gitignore").read_text()) == (0, "*.log\ndist/\n")
    assert git(rein, "log", "-1", "--format=%s") == "Don't track $(dist)"
    assert git(rein, "ls-files").split() == [".gitignore", "mine.txt"]
    assert git(rein, "status", "--short") == "M mine.txt"


def test_an_empty_file_needs_no_model(rein, server, do):
    assert (do("Create an empty file named pkg/py.typed.").code, server.requests) == (0, [])
    assert (rein.project / "pkg/py.typed").read_text() == ""


def test_a_file_that_is_named_as_background_stays_out_of_the_commit(rein, do):
    repository(rein)
    rein.file("a.py", "")
    rein.file("wip.py", "")
    assert do('wip.py is not ready yet. Commit a.py with the message "Fix".').code == 0
    assert git(rein, "status", "--short") == "?? wip.py"


def test_removing_a_line_leaves_those_with_longer_names(rein, do):
    rein.file("requirements.txt", "zope==5\nzope.interface==6\n")
    assert do("Remove `zope` from requirements.txt.").code == 0
    assert (rein.project / "requirements.txt").read_text() == "zope.interface==6\n"


def test_links_to_a_file_that_was_renamed_are_followed_from_their_own_folder(rein, server, do):
    rein.file("doc/a/new.md", "")
    rein.file("doc/a/page.md", "[x](old.md#top) [y](./old.md) [z](very-old.md)\n")
    rein.file("doc/b/page.md", "[x](../a/old.md) [y](old.md) doc/a/old.md\n")
    done = do("doc/a/old.md was renamed to doc/a/new.md. Fix the links to it.")
    assert (done.code, server.requests) == (0, [])
    assert [(rein.project / f"doc/{name}/page.md").read_text() for name in "ab"] == [
        "[x](new.md#top) [y](./new.md) [z](very-old.md)\n",
        "[x](../a/new.md) [y](old.md) doc/a/new.md\n",
    ]


def test_a_link_to_a_file_with_a_longer_name_stays(rein, do):
    rein.file("doc/new.md", "")
    rein.file("doc/page.md", "[x](old.md.bak) See old.md.\n")
    assert do("doc/old.md was renamed to doc/new.md. Fix the links to it.").code == 0
    assert (rein.project / "doc/page.md").read_text() == "[x](old.md.bak) See new.md.\n"


def test_a_rename_keeps_to_the_folder_that_it_names(rein, do):
    for folder in ("src", "old"):
        rein.file(f"{folder}/use.js", "getUser(); getUserId();\n")
    assert do("Rename getUser to loadUser throughout src/. getUserId keeps its name.").code == 0
    assert (rein.project / "src/use.js").read_text() == "loadUser(); getUserId();\n"
    assert (rein.project / "old/use.js").read_text() == "getUser(); getUserId();\n"


@pytest.mark.parametrize(
    "part, version", [("major", "2.0.0"), ("minor", "1.10.0"), ("patch", "1.9.4")]
)
def test_the_next_version_needs_no_model(rein, server, do, part, version):
    text = '{\n  "version": "1.9.3",\n  "engine": "1.9.3"\n}\n'
    rein.file("package.json", text)
    assert (do(f"Bump the {part} version in package.json.").code, server.requests) == (0, [])
    assert (rein.project / "package.json").read_text() == text.replace("1.9.3", version, 1)


@pytest.mark.parametrize(
    "prompt, changed",
    [
        ("Set DEBUG=true in app.env.", {"app.env": "SQL_DEBUG=no\nDEBUG=true\n"}),
        (
            "Change the port from 80 to 81, config and readme both.",
            {"config.yaml": "port: 81\n", "README.md": "On 81.\n"},
        ),
        (
            'Append the line "- Done." to the end of README.md, and change nothing else.',
            {"README.md": "On 80.\n- Done.\n"},
        ),
        (
            "Rename get_all to fetch_all and update whatever happens to call it.",
            {"a.py": "def fetch_all():\n    return 1\n\n\nprint(fetch_all())\n"},
        ),
        ("Regenerate out.txt with the script that we have for it.", {"out.txt": "new"}),
        ("Run a.py and save its output as shown.txt.", {"shown.txt": "1\n"}),
    ],
)
def test_an_operation_does_all_that_is_asked_and_no_more(rein, server, do, prompt, changed):
    files = {
        "app.env": "SQL_DEBUG=no\nDEBUG=false\n",
        "config.yaml": "port: 80\n",
        "README.md": "On 80.\n",
        "a.py": "def get_all():\n    return 1\n\n\nprint(get_all())\n",
        "tools/gen.py": "open('out.txt', 'w').write('new')\n",
        "out.txt": "old",
    }
    for name, content in files.items():
        rein.file(name, content)
    assert (do(prompt).code, server.requests) == (0, [])
    assert {name: (rein.project / name).read_text() for name in files | changed} == files | changed


def test_links_to_a_name_with_a_space_follow_the_file(rein, do):
    rein.file("My Guide.md", "")
    rein.file("README.md", "[x](My%20Guide.md)\n")
    assert do('Move "My Guide.md" to docs/guide.md and fix the links to it.').code == 0
    assert (rein.project / "README.md").read_text() == "[x](docs/guide.md)\n"
