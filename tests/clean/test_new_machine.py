"""The README's commands and both ways to install, in a minimal Debian 12 made by debootstrap.

It tests what is committed. With REIN_LEND_CACHES=1 the tree gets this machine's ccache, which
saves most of the time.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import guests
from driver import ROOT, Rein
from installed import AS_NOBODY, does_its_job
from scripted import Server

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")

# Not chroot, under which the kernel refuses the namespaces of rein's sandbox.
ENTER = """set -e
mount --rbind "$0" "$0" && cd "$0"
for folder in dev proc sys; do mount --rbind "/$folder" "$folder"; done
pivot_root . mnt && umount --lazy /mnt
exec "$@"
"""
# How this machine reaches its registries, which is not under test.
NETWORK_FILES = ["/etc/hosts", "/etc/resolv.conf", "/usr/local/share/ca-certificates"]
NETWORK_VARIABLES = re.compile(r"(?i)\w+_proxy|HF_HUB_\w+")
TRUSTING = "SSL_CERT_FILE NODE_EXTRA_CA_CERTS PIP_CERT CURL_CA_BUNDLE REQUESTS_CA_BUNDLE"


class Tree:
    def __init__(self, folder):
        self.folder = folder
        self.wrapper = ["unshare", "--mount", "sh", "-c", ENTER, folder]
        self.env = {
            **{
                name: text for name, text in os.environ.items() if NETWORK_VARIABLES.fullmatch(name)
            },
            **dict.fromkeys(TRUSTING.split(), "/etc/ssl/certs/ca-certificates.crt"),
            "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
            "HOME": "/root",
            "LANG": "C.UTF-8",
            "DEBIAN_FRONTEND": "noninteractive",
        }

    def lend(self, path, to=None):
        target = self.folder / str(to or path).lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-RLpT", path, target], check=True)

    def run(self, line, offline=False):
        """Runs a shell line in the tree and returns its stdout."""
        own_network = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        argv = [*(own_network if offline else []), *self.wrapper, "bash", "-ec", line]
        done = subprocess.run(argv, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        print(done.stdout.decode())
        assert done.returncode == 0, line
        return done.stdout.decode()


@pytest.fixture(scope="module")
def minimal(tmp_path_factory):
    tree = Tree(tmp_path_factory.mktemp("minimal"))
    tree.folder.chmod(0o755)
    subprocess.run(["debootstrap", "--variant=minbase", "bookworm", tree.folder], check=True)
    for path in filter(os.path.exists, NETWORK_FILES):
        tree.lend(path)
    # Debian's installer adds the security source too.
    with open(tree.folder / "etc/apt/sources.list", "a") as sources:
        sources.write("deb http://deb.debian.org/debian-security bookworm-security main\n")
    return tree


def copy_of(tree, folder):
    subprocess.run(["cp", "-aT", tree.folder, folder], check=True)
    return Tree(folder)


@pytest.fixture(scope="module")
def builder(minimal, tmp_path_factory):
    """Has a clone in /rein, and the conda client that the README asks for."""
    tree = copy_of(minimal, tmp_path_factory.mktemp("builder"))
    subprocess.run(["git", "clone", "-q", f"file://{ROOT}", tree.folder / "rein"], check=True)
    if client := shutil.which("micromamba"):
        tree.lend(client, "/usr/local/bin/micromamba")
    if os.environ.get("REIN_LEND_CACHES"):
        for pattern in (".cache/ccache", ".config/ccache"):
            for path in Path.home().glob(pattern):
                tree.lend(path, "/root" / path.relative_to(Path.home()))
    return tree


def readme_command(number):
    block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    return block.splitlines()[number]


def works_for_a_user(tree, binary, tmp_path):
    (tree.folder / "srv/user").mkdir()
    server = Server()
    rein = Rein(tree.folder / "srv/user", server)
    rein.settings("contextWindow: 100000\n")
    rein.env |= {"PATH": tree.env["PATH"], "HOME": "/srv/user/home", "REIN_HOME": "/srv/user/home"}
    rein.binary = binary
    rein.wrapper = [*tree.wrapper, *AS_NOBODY, "env", "--chdir=/srv/user/project"]
    try:
        does_its_job(rein, guests.build_probe(tmp_path).read_bytes())
    finally:
        server.close()


@pytest.mark.skipif(not shutil.which("micromamba"), reason="the model's server needs micromamba")
def test_the_readmes_first_command_answers(builder):
    # The downloads come first, so that the command itself can run where it finds no other server.
    builder.run(f"cd /rein; {readme_command(0)} --provider local")
    assert len(builder.run(f"cd /rein; {readme_command(0)}", offline=True).split()) > 3


def test_the_package_brings_all_that_it_needs(minimal, builder, tmp_path):
    package = builder.run("/rein/scripts/package").strip()
    tree = copy_of(minimal, tmp_path / "tree")
    tree.lend(f"{builder.folder}{package}", "/tmp/rein.deb")
    tree.run("apt-get -qq update && apt-get -qq install --no-install-recommends /tmp/rein.deb")
    works_for_a_user(tree, "/usr/bin/rein", tmp_path)


def test_the_readmes_second_command_passes(builder):
    assert " passed" in builder.run(f"cd /rein; {readme_command(1)}")


def test_installed_from_a_clone_it_outlives_the_clone(builder, tmp_path):
    builder.run("/rein/scripts/install /usr/local && rm -rf /rein /root/.cache")
    works_for_a_user(builder, "/usr/local/bin/rein", tmp_path)
