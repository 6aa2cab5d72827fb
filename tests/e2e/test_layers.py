"""The layers of docs/architecture.md hold."""

import collections
import functools
import re

from driver import ROOT

SOURCE = ROOT / "src"
# From the bottom up. A folder may include only itself and those before it.
LAYERS = [
    *("base", "api", "config", "storage", "models", "tools", "policy", "workspace"),
    *("harness", "agent", "session", "frontends"),
]


def sources(folder):
    return sorted((SOURCE / folder).rglob("*.[ch]pp"))


def includes(paths):
    """The top folders that those files include."""
    return {name for path in paths for name in re.findall(r'#include "(\w+)/', path.read_text())}


@functools.cache
def code(path):
    """The file without its comments and literals."""
    literal = r"""R"(\w*)\(.*?\)\1"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'"""
    return re.sub(literal + r"|//[^\n]*|/\*.*?\*/", " ", path.read_text(), flags=re.S)


def files_with(pattern, paths):
    return {str(path.relative_to(SOURCE)) for path in paths if re.search(pattern, code(path))}


def test_a_layer_includes_only_itself_and_lower_ones():
    assert sorted(path.name for path in SOURCE.iterdir()) == sorted(LAYERS)
    for height, layer in enumerate(LAYERS):
        assert includes(sources(layer)) <= set(LAYERS[: height + 1]), layer


def test_only_the_session_library_knows_the_agent():
    assert [one for one in LAYERS if "agent" in includes(sources(one))] == ["agent", "session"]


def test_the_agent_and_the_built_in_tools_reach_the_world_only_through_interfaces():
    for own, paths in [("agent", sources("agent")), ("tools", list(SOURCE.glob("tools/*pp")))]:
        assert includes(paths) == {"base", "api", own}
        assert [path for path in paths if re.search(r'"base/(os|net)/', path.read_text())] == []


def test_the_loop_the_gate_and_the_tools_do_not_know_which_harness_runs():
    paths = [*sources("agent"), *sources("tools"), SOURCE / "api/tool.hpp"]
    assert files_with(r"[gG]uided|[gG]uidance|HarnessKind::", paths) == set()


def test_text_is_redacted_only_where_the_architecture_says():
    """New code passes its text through the `Redactor`, or gets a row in that table."""
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.partition("### Redaction")[2].partition("###")[0]
    listed = set(re.findall(r"`([\w/]+)\.[ch]pp`", section))
    callers = files_with(r"\bredact(_all)?\b", SOURCE.rglob("*.cpp"))
    assert {name.removesuffix(".cpp") for name in callers} <= listed


def test_no_two_classes_share_a_name():
    """Nested classes count. Nested enums do not, since each is read with its owner: `Exit::Kind`."""
    definition = r"^(?:enum class| *class| *struct) (?:\w+::)?(\w+)(?: final)?(?: : |\s*\{)"
    places = collections.defaultdict(list)
    for path in sources("."):
        for name in re.findall(definition, code(path), re.M):
            places[name].append(str(path.relative_to(SOURCE)))
    assert {name: files for name, files in places.items() if len(files) > 1} == {
        # A client sends `command::Ask`, and the session announces it as `event::Ask`.
        "Ask": ["api/commands.hpp", "api/event_types.hpp"],
    }


@functools.cache
def reached_from(path):
    """The file, and the project's headers that it includes directly or through others."""
    headers = re.findall(r'#include "(.+)"', path.read_text())
    return {path}.union(*(reached_from(SOURCE / name) for name in headers))


@functools.cache
def declared_in(path):
    """The types, macros, functions and constants that the file declares at namespace level."""
    named = r"^(?:class|struct|enum class|using|#define) (\w+)\b(?!;|::)"
    typed = r"^(?!namespace|using|template|static_assert)[\w\[][^=(;{}]*?[\s&*](\w+)(?:\(| = |\{)"
    return {*re.findall(named, code(path), re.M), *re.findall(typed, code(path), re.M)}


@functools.cache
def words_in(path):
    return set(re.findall(r"\w+", code(path)))


def is_in_scope(header, path, qualifier):
    spaces, own = (
        set(re.findall(r"^namespace (rein[\w:]*)", code(one), re.M)) for one in (header, path)
    )
    if qualifier:
        return any(f"{space}::".endswith(qualifier) for space in spaces)
    return bool(spaces & {"rein", *own})


def test_each_source_file_includes_the_headers_that_it_needs():
    """In a unity build, a file also compiles with the includes of its neighbours."""
    homes = collections.defaultdict(set)
    for header in SOURCE.rglob("*.hpp"):
        for name in declared_in(header):
            homes[name].add(header)
    missing = []
    for path in SOURCE.rglob("*.cpp"):
        reached = reached_from(path)
        uses = re.findall(r"(?<![\w.>:])((?:\w+::)*)([A-Z]\w+|\w+(?=\())", code(path))
        for qualifier, name in set(uses):
            if not homes[name] or any(name in declared_in(one) for one in reached):
                continue
            # An unqualified name may also be a member, a parameter or a local.
            local = rf"(?<!return)(?<!else)[\w>&*] {name}\b *[({{=:;,)>]"
            if not qualifier and (
                re.search(local, code(path))
                or any(name in words_in(one) for one in reached - {path})
            ):
                continue
            if any(is_in_scope(header, path, qualifier) for header in homes[name]):
                missing.append(f"{path.relative_to(SOURCE)}: {qualifier}{name}")
    assert missing == []
