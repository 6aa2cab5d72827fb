"""The git operations that the attempts harness carries out with no model."""

import pytest

from small_model import commit, fill, git, repository


@pytest.fixture
def exactly(server, do):
    def run(prompt):
        done = do(prompt)
        assert (done.code, server.requests) == (0, []), done.end

    return run


def test_rewording_leaves_staged_work_out_of_the_commit(rein, exactly):
    repository(rein)
    commit(rein, "Add lgin", login="form")
    rein.file("next", "x")
    git(rein, "add", "next")
    exactly('My last commit message: "Add lgin" should say "Add login".')
    assert git(rein, "show", "--format=%s", "--name-only").split() == ["Add", "login", "login"]
    assert git(rein, "status", "--short") == "A  next"


@pytest.mark.parametrize(
    "place, subject",
    [("the commit that added the charts", "Add charts"), ("the tip of the branch lts", "Start")],
)
def test_a_tag_goes_on_the_commit_that_is_described(rein, exactly, place, subject):
    repository(rein)
    git(rein, "branch", "lts")
    commit(rein, "Add charts", charts="pie")
    commit(rein, "Add more colours to charts", charts="red")
    exactly(f'Create an annotated tag named v1 with the message "One" on {place}.')
    assert git(rein, "log", "-1", "--format=%s", "v1") == subject
    assert git(rein, "tag", "-n") == "v1              One"


def test_a_commit_is_picked_onto_a_described_branch_and_the_user_is_left_where_asked(rein, exactly):
    repository(rein)
    git(rein, "branch", "stable/1.1")
    git(rein, "branch", "stable/1.2")
    commit(rein, "Fix date parsing", dates="fixed")
    exactly(
        "The 1.2 stable branch needs the date parsing fix. Cherry-pick that commit over. "
        "Leave me on main afterwards."
    )
    tips = [git(rein, "log", "-1", "--format=%s", f"stable/1.{n}") for n in (1, 2)]
    assert (tips, git(rein, "branch", "--show-current")) == (["Start", "Fix date parsing"], "main")


def test_merged_branches_go_except_those_that_are_spared(rein, exactly):
    repository(rein)
    for name in ("done", "dev", "dev-old", "keep/a"):
        git(rein, "branch", name)
    git(rein, "checkout", "-qb", "open")
    commit(rein, "Unmerged")
    git(rein, "checkout", "-q", "main")
    exactly("Delete the branches that are merged into main, except dev and anything under keep/.")
    names = git(rein, "branch", "--format=%(refname:short)").split()
    assert names == ["dev", "keep/a", "main", "open"]


def test_the_commits_on_top_of_a_branch_are_squashed(rein, exactly):
    repository(rein)
    git(rein, "checkout", "-qb", "work")
    for name in "abc":
        commit(rein, name, **{name: name})
    exactly('Squash the commits on top of main into one with the message "All".')
    assert git(rein, "log", "--format=%s").split() == ["All", "Start"]
    assert git(rein, "ls-tree", "--name-only", "HEAD").split() == ["a", "b", "c"]


def test_one_file_is_taken_from_another_branch(rein, exactly):
    repository(rein, **{"a.css": "1", "b.css": "1"})
    git(rein, "checkout", "-qb", "look")
    commit(rein, "Both", **{"a.css": "2", "b.css": "2"})
    git(rein, "checkout", "-q", "main")
    exactly("Copy the version of a.css from the branch look. Bring over nothing else.")
    assert git(rein, "status", "--short") == "M  a.css"


def test_only_what_is_staged_is_committed(rein, exactly):
    repository(rein, a="1", b="1")
    rein.file("a", "2")
    rein.file("b", "2")
    git(rein, "add", "a")
    exactly('Commit the staged changes with the message "Two".')
    assert git(rein, "status", "--short") == "M b"


def test_of_two_deleted_files_the_described_one_comes_back(rein, exactly):
    repository(rein, **{"cart_view.py": "x = 1\n", "user_view.py": "x = 2\n"})
    for name in ("cart_view.py", "user_view.py"):
        (rein.project / name).unlink()
    exactly("I deleted the cart view by accident, get it back.")
    assert git(rein, "status", "--short") == "D user_view.py"


def test_a_deleted_module_is_found_by_a_name_that_it_defined(rein, exactly):
    repository(rein, **{"a.py": "def tax_rate(): pass\n", "b.py": "def other(): pass\n"})
    git(rein, "rm", "-q", "a.py", "b.py")
    commit(rein, "Tidy")
    exactly("Restore the deleted module that defined tax_rate.")
    assert git(rein, "status", "--short") == "A  a.py"


@pytest.mark.parametrize(
    "prompt", ["Rename the branch feat/a to feat/b.", "My branch feat/a should be feat/b."]
)
def test_a_branch_is_renamed(rein, exactly, prompt):
    repository(rein)
    git(rein, "branch", "feat/a")
    exactly(prompt)
    assert git(rein, "branch", "--format=%(refname:short)").split() == ["feat/b", "main"]


def test_an_exception_that_rein_cannot_apply_leaves_the_deletion_to_the_model(rein, server, do):
    repository(rein)
    git(rein, "branch", "done")
    done = do("Delete the merged branches, except those from last week.", *[fill("false")] * 6)
    assert (done.code, len(server.requests) > 0) == (3, True)
    assert "done" in git(rein, "branch")
