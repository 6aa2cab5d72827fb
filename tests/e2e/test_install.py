"""rein once it is installed, as an ordinary user who has no checkout."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from backends import need_local
from driver import BINARY, ROOT, Rein
from installed import AS_NOBODY, does_its_job

BUILD = Path(BINARY).parent
pytestmark = pytest.mark.skipif(BUILD != ROOT / "build", reason="installs the release build")
WITHOUT_CHECKOUT = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]


def run(*argv, **options):
    return subprocess.run(argv, text=True, capture_output=True, **options)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder():
    """One that every user can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def works(folder, server, probe):
    def check(binary):
        if os.geteuid() != 0:
            pytest.skip("needs root, to become another user")
        need_local("bwrap")
        rein = Rein(folder, server)
        rein.settings("contextWindow: 100000\n")
        rein.binary, rein.wrapper = binary, [*WITHOUT_CHECKOUT, *AS_NOBODY]
        rein.env["PATH"] = "/usr/bin:/bin"
        does_its_job(rein, Path(probe).read_bytes())

    return check


def test_it_goes_to_a_prefix_and_leaves_it_again_without_a_trace(folder, works):
    prefix = folder / "my prefix"
    done = run(ROOT / "scripts/install", prefix)
    assert done.returncode == 0, done.stderr
    assert f"Add {prefix}/bin to your PATH." in done.stderr
    assert files_in(prefix) >= {
        "share/man/man1/rein.1",
        "share/bash-completion/completions/rein",
        "share/zsh/site-functions/_rein",
        "share/fish/vendor_completions.d/rein.fish",
        "share/rein/agent.schema.json",
        "share/doc/rein/docs/cli.md",
    }
    works(prefix / "bin/rein")
    assert run(ROOT / "scripts/install", prefix).returncode == 0
    others = {"bin/other", "share/rein/notes", "lib/rein/notes"}
    for name in others:
        (prefix / name).touch()
    assert run(ROOT / "scripts/install", "--remove", prefix).returncode == 0
    assert files_in(prefix) == others


def test_a_prefix_that_cannot_be_one_is_refused(folder):
    (folder / "file").touch()
    done = run(ROOT / "scripts/install", folder / "file/below")
    assert done.returncode == 1 and f"Cannot write to {folder}/file." in done.stderr
    (folder / "lib/rein").mkdir(parents=True)
    done = run(ROOT / "scripts/install", "--remove", folder)
    assert done.returncode == 1 and "not installed" in done.stderr
    assert run(ROOT / "scripts/install", "--prefix").returncode == 2


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_package_names_what_it_needs_and_works(folder, works):
    done = run(ROOT / "scripts/package")
    assert done.returncode == 0, done.stderr
    package = done.stdout.strip()
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    needed = {
        "bubblewrap",
        "git",
        "python3",
        "ripgrep",
        "libcurl4",
        "libssl3",
        "libsqlite3-0",
        "libc6",
    }
    assert needed <= set(re.findall(r"[\w.+-]+", depends))
    run("dpkg-deb", "--extract", package, folder / "root", check=True)
    assert files_in(folder / "root/usr/share") >= {
        "man/man1/rein.1.gz",
        "zsh/vendor-completions/_rein",
    }
    works(folder / "root/usr/bin/rein")
