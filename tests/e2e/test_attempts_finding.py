"""How the attempts harness finds what a request describes without naming it."""

import pytest

from small_model import asked, commit, fill, git, repository


def crowd(rein):
    """Many modules whose names and code share the words of an ordinary request."""
    for package in ("orders", "delivery", "users"):
        for topic in ("report", "export", "price", "item", "rule", "view", "job", "store"):
            code = f"def list_{topic}(rows):\n    return rows  # {package} {topic}\n"
            rein.file(f"app/{package}/{topic}_rules.py", "LIMIT = 1\n\n\n" + code)


def test_a_rare_word_outweighs_common_ones(rein, server, do):
    crowd(rein)
    source = "BULKY_FROM = 30\n\n\ndef cost(kilos):\n    return 9 if kilos > BULKY_FROM else 2\n"
    rein.file("app/delivery/tariff.py", source)
    right = fill("    return 9 if kilos >= BULKY_FROM else 2")
    prompt = "Bug report: delivery of 30 kilos should count as bulky. Please fix."
    assert do(prompt, right, right).code == 0
    assert (rein.project / "app/delivery/tariff.py").read_text() == source.replace(">", ">=")


def test_of_two_namesakes_the_one_that_the_described_code_imports_is_asked_for(rein, server, do):
    body = "def clean_phone(text):\n    return text\n"
    rein.file("app/phone_clean.py", body)
    rein.file("app/shared.py", body)
    caller = "from app.shared import clean_phone\n\n\ndef register(n):\n    return clean_phone(n)\n"
    rein.file("app/signup.py", caller)
    do("Fix the phone cleaning that signup relies on: spaces should go.", *[fill("(")] * 6)
    brief = asked(server.requests[0])
    assert "app/shared.py" in brief and "phone_clean.py" not in brief


def test_a_file_is_found_by_the_words_of_its_name(rein, server, do):
    crowd(rein)
    prompt = "Set LIMIT to 7 in the price rules module of the users package."
    done = do(prompt, fill(" 7"))
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["app/users/price_rules.py"])


def test_the_head_of_a_described_input_is_shown(rein, server, do):
    rein.file("sales/june.csv", "june_column\n1\n")
    rein.file("sales/july.csv", "july_column\n1\n")
    do("Count the rows of the June sales, and write the number to n.txt.", *[fill("(")] * 6)
    brief = asked(server.requests[0])
    assert "june_column" in brief and "july_column" not in brief


def test_among_files_that_look_alike_the_one_with_the_named_value_is_meant(rein, do):
    for folder, name in zip("abc", ["till-admin", "till", "web-till"], strict=True):
        rein.file(f"{folder}/unit.yaml", f"name: {name}\nidle_time: 1\n")
    done = do("Set idle_time to 5 for the service named till.", fill(" 5"), fill(" 5"))
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["b/unit.yaml"])


@pytest.mark.parametrize(
    "prompt, start",
    [
        ("Add `triple(a)` next to `double`.", "def triple"),
        ("add a size() to Box, the number of things in it", "def size"),
    ],
)
def test_a_new_function_goes_to_the_file_of_the_code_that_is_named(rein, server, do, prompt, start):
    rein.file("a.py", "def double(a):\n    return 2 * a\n\n\nclass Box:\n    things = ()\n")
    do(prompt, *[fill("(")] * 6)
    assert server.requests[0].messages[-1]["content"] == "```python\n" + start


def test_a_commit_is_found_by_its_changes_when_its_subject_hides_them(rein, server, do):
    repository(rein, **{"mail/sending.py": "TIMEOUT = 9\n", "web.py": "TIMEOUT = 9\n"})
    commit(rein, "Lower a timeout", **{"web.py": "TIMEOUT = 1\n"})
    commit(rein, "Tidy up", **{"mail/sending.py": "TIMEOUT = 1\n"})
    prompt = "The timeout for sending mail is too low now. Revert the commit that did that."
    assert (do(prompt).code, server.requests) == (0, [])
    assert git(rein, "log", "-1", "--format=%s") == 'Revert "Tidy up"'


def test_a_question_that_names_a_result_file_is_work_and_not_talk(rein, do):
    rein.file("notes.txt", "a\n")
    replies = fill("echo 1 >n.txt"), fill("print(1)")
    assert do("How many lines has notes.txt? Just the number in n.txt.", *replies).code == 0
    assert (rein.project / "n.txt").read_text() == "1\n"
