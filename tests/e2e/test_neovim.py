"""`rein acp` in Neovim on a real terminal, through examples/neovim."""

import json
import shlex
import shutil

import pytest

from driver import ROOT
from scripted import call, say

pytestmark = pytest.mark.usefixtures("plain")


@pytest.fixture
def neovim(rein, screen):
    if not shutil.which("nvim"):
        pytest.skip("needs Neovim, which scripts/test installs")
    rein.file("beds.txt", "beans\npeas\n")
    command = ", ".join(map(json.dumps, [rein.binary, "acp", "--mode", "ask", *rein.model()]))
    init = rein.home / "init.lua"
    init.write_text(f'dofile("{ROOT}/examples/neovim/rein.lua").command = {{ {command} }}\n')
    screen.resize(140, 50)
    screen.enter(shlex.join(["nvim", "-n", "-i", "NONE", "-u", str(init), "beds.txt"]))
    screen.expect("peas")
    return screen


def test_a_prompt_a_diff_and_an_approval_change_the_open_buffer(rein, neovim, server):
    edit = call("edit", path="beds.txt", old="peas", new="kale")
    server.script(call("read", path="beds.txt"), edit, say("Swapped them."))
    neovim.enter(":call append(2, 'leeks')")  # This line is not saved.
    neovim.enter(":Rein Swap peas for kale")
    shown = neovim.expect("2: ")
    assert all(line in shown for line in ("-peas", "+kale", "1: Allow"))
    assert (rein.project / "beds.txt").read_text() == "beans\npeas\n"
    neovim.enter("1")
    neovim.expect("(end_turn)")
    assert "Swapped them." in neovim.visible() and "\nkale " in neovim.visible()
    assert "leeks" in server.requests[1].messages[-1]["content"]
    assert (rein.project / "beds.txt").read_text() == "beans\nkale\nleeks\n"


def test_a_denied_change_is_not_made(rein, neovim, server):
    server.script(call("write", path="new.txt", content="weeds\n"), say("Left it."))
    neovim.enter(":Rein Add a file")
    shown = neovim.expect(": Deny")
    assert "+weeds" in shown
    neovim.enter(shown.partition(": Deny")[0][-1])
    neovim.expect("[write new.txt: failed]")
    neovim.expect("(end_turn)")
    assert not (rein.project / "new.txt").exists()
