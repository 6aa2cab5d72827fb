"""What the tests of protected files share."""

from scripted import DONE, bash

HOOKED = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}}\n'


def unattended(rein, *lines):
    return rein.run(*map(bash, lines), DONE, flags=[]).results
