"""The rows of docs/architecture.md hold."""

import graphlib
import re

from driver import ROOT

ROWS = [
    {"base"},
    {"protocol", "config", "wire", "schema", "os", "net", "term", "shell", "wasm", "wasmtime"},
    {"agent", "providers", "local", "tools", "declared", "hooks", "policy", "store", "workspace"}
    | {"sandbox", "remote", "recovery", "recall", "undo", "fetch", "extensions", "mcp", "live"}
    | {"harness"},
    {"print", "eval", "tui", "rpc", "acp", "web", "rooms"},
    {"app"},
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}


def includes():
    found = {}
    for folder in (ROOT / "src").iterdir():
        text = "".join(path.read_text() for path in folder.iterdir())
        found[folder.name] = set(re.findall(r'#include "(\w+)/', text)) - {folder.name}
    return found


def test_a_folder_includes_only_its_own_row_and_lower_ones_without_cycles():
    graph = includes()
    assert set(graph) == set(ROW_OF)
    assert [(a, b) for a in graph for b in graph[a] if ROW_OF[b] > ROW_OF[a]] == []
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def test_only_the_wiring_knows_the_agent():
    assert [folder for folder, used in includes().items() if "agent" in used] == ["app"]


def test_the_agent_and_the_tools_reach_the_world_only_through_interfaces():
    graph = includes()
    assert graph["agent"] == {"base", "protocol", "schema"}
    assert graph["tools"] == {"base", "protocol"}
