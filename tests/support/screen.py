"""rein in a real terminal: a shell in a tmux server of the test's own."""

import os
import re
import select
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from driver import PATIENCE, SANITIZER_EXIT

READY = "Ask for anything"


class Screen:
    def __init__(self, rein, columns=80, rows=24):
        self.rein, self.output, self.marks = rein, b"", 0
        self.folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self.argv = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket"]
        # A client in control mode reports all output, so there is something to wait on.
        self.client = subprocess.Popen(
            [*self.argv, "-C", "new-session", "env", "PS1=$ ", "bash", "--norc", "--noprofile"],
            cwd=rein.project,
            env={**rein.env, "LANG": "C.UTF-8", "SHELL": "/bin/sh", "HISTFILE": "/dev/null"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        while b"%output" not in self.output:
            self.read(time.monotonic() + PATIENCE)
        self.resize(columns, rows)

    def close(self):
        self.tmux("kill-server")
        self.client.communicate()
        self.folder.cleanup()

    def tmux(self, *args, **options):
        done = subprocess.run([*self.argv, *args], capture_output=True, check=True, **options)
        return done.stdout.decode()

    def read(self, deadline):
        patience = max(0, deadline - time.monotonic())
        assert select.select([self.client.stdout], [], [], patience)[0], self.all()
        self.output += os.read(self.client.stdout.fileno(), 1 << 20)

    def launch(self, *args, provider="openai", **env):
        return self.execute(*self.rein.model(provider), *args, **env)

    def attach(self, *args):
        return self.execute("attach", *args)

    def execute(self, *args, **env):
        """Starts rein from a script, which then prints its exit code and the terminal's mode."""
        argv = [self.rein.binary, *map(str, args)]
        line = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()), *argv])
        script = Path(self.folder.name, "run")
        script.write_text(
            f"sh -c 'echo $$ >{self.folder.name}/pid; exec \"$@\"' sh {line}\n"
            "echo \"exit $? $(stty -a | grep -o -e '-*icanon')\"\n"
        )
        self.enter(f"clear; sh {script}")
        return self

    def start(self, *args, **options):
        self.launch(*args, **options).expect(READY)
        return self

    @property
    def pid(self):
        return int(Path(self.folder.name, "pid").read_text())

    def visible(self, *flags):
        return self.tmux("capture-pane", "-p", *flags).rstrip("\n")

    def all(self, *flags):
        """With the scrollback."""
        return self.visible("-S", "-", *flags)

    def raw(self):
        """The bytes that the terminal has received.

        The client may lag behind the screen, but tmux answers its commands after all earlier output.
        """
        self.marks += 1
        self.client.stdin.write(b"display-message -p mark-%d\n" % self.marks)
        self.client.stdin.flush()
        deadline = time.monotonic() + PATIENCE
        while b"\nmark-%d\n" % self.marks not in self.output:
            self.read(deadline)
        chunks = b"".join(re.findall(rb"(?m)^%output %\d+ (.*)$", self.output))
        return re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), chunks)

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            self.read(deadline)

    def expect(self, text, times=1):
        self.until(lambda: self.all("-J").count(text) >= times)
        return self.all()

    def gone(self, text):
        self.until(lambda: text not in self.visible())

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.type(line + "\r")

    def ask(self, prompt, answer, times=1):
        """Sends a prompt, and waits for the end of its run."""
        self.enter(prompt)
        self.expect(answer, times)
        self.until(lambda: READY in self.visible())
        return self.all()

    def answer(self, key):
        """Once the question takes keys."""
        self.until(lambda: "y yes" in self.visible())
        self.type(key + "\r" * (key == "n"))

    def paste(self, text):
        self.tmux("load-buffer", "-", input=text.encode())
        self.tmux("paste-buffer", "-p")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def ended(self):
        """rein's exit code, once it has given the terminal back as it was."""
        self.expect("icanon")
        code, mode = re.findall(r"exit (\d+) (\S+)", self.all())[-1]
        assert (mode, int(code) == SANITIZER_EXIT) == ("icanon", False), self.all()
        return int(code)

    def leave(self):
        self.enter("/exit")
        assert self.ended() == 0
        self.enter("clear; printf '\\033[3J'")
        self.until(lambda: "icanon" not in self.all())
