"""The layers of docs/architecture.md hold."""

import collections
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


def test_no_two_classes_share_a_name():
    places = collections.defaultdict(set)
    for path in sources("."):
        for name in re.findall(
            r"^(?:class|struct) (\w+)(?: final)?(?: : |\s*\{)", path.read_text(), re.M
        ):
            places[name].add(str(path.relative_to(SOURCE)))
    shared = {name: sorted(files) for name, files in places.items() if len(files) > 1}
    # A client sends `command::Ask`, and the session announces it as `event::Ask`.
    assert shared == {"Ask": ["api/commands.hpp", "api/event_types.hpp"]}
