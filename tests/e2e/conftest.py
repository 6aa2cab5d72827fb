import os
import re
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import browser
import guests
import netns
from answering import GIT, on_host
from backends import Podman, Sshd, need_local
from detached import Sessions
from driver import BINARY, Rein, assert_no_sanitizer_report
from peers import Puppet, Rpc
from rooms import Rooms
from screen import Screen
from scripted import Server
from small_model import serve_model

ISOLATED = netns.enter()
pytest.register_assert_rewrite("faults")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the whole fault suite")
    parser.addoption("--seed", type=int, default=0, help="the fault suite's first seed")


def pytest_configure(config):
    config.pluginmanager.import_plugin("allowed_skips")
    config.addinivalue_line("markers", "seeds(quick, long): how many values `seed` takes")


def pytest_generate_tests(metafunc):
    if seeds := metafunc.definition.get_closest_marker("seeds"):
        first, long = metafunc.config.getoption("seed"), metafunc.config.getoption("long")
        count = seeds.kwargs["long" if long else "quick"]
        metafunc.parametrize("seed", range(first, first + count))


def pytest_terminal_summary(terminalreporter):
    from faults import caused  # Not above, where its assertions would miss being rewritten.

    if caused:
        counts = (f"{count} {kind}" for kind, count in caused.items())
        terminalreporter.write_line("faults: " + ", ".join(counts))


@pytest.fixture(scope="session")
def sanitized():
    return re.search(rb"__[at]san_init", Path(BINARY).read_bytes()) is not None


@pytest.fixture(autouse=True)
def no_sanitizer_report(tmp_path):
    yield
    assert_no_sanitizer_report(tmp_path)


@pytest.fixture
def serve():
    """Starts further servers. Closing one fails the test if it got an unexpected request."""
    with ExitStack() as started:
        yield lambda port=0, tls=None: started.enter_context(closing(Server(port, tls)))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def rein(tmp_path, server):
    driver = Rein(tmp_path.resolve(), server)
    driver.settings("contextWindow: 100000\n")
    return driver


@pytest.fixture
def screen(rein):
    terminal = Screen(rein)
    yield terminal
    terminal.close()


@pytest.fixture
def rpc(rein):
    """Starts `rein rpc` with those flags."""
    with ExitStack() as started:
        yield lambda *flags, **more: started.enter_context(closing(Rpc(rein, *flags, **more)))


@pytest.fixture
def sessions(rein):
    """Starts detached sessions, and ends all of this home's after the test."""
    with closing(Sessions(rein)) as started:
        yield started


@pytest.fixture
def rooms(rein, sessions):
    """Starts relays and members."""
    with closing(Rooms(rein, sessions)) as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    if not browser.available():
        pytest.skip("needs Chromium, and PLAYWRIGHT, which scripts/test sets")
    with browser.launched() as launched:
        yield launched


@pytest.fixture
def puppet(tmp_path):
    """Makes an extension, with those keys in its manifest."""
    with ExitStack() as made:

        def make(name="puppet", *options, under=None, **manifest):
            folder = (under or tmp_path.resolve()) / name
            return made.enter_context(closing(Puppet(folder, *options, **manifest)))

        yield make


@pytest.fixture
def attended(puppet, rpc):
    """Starts `rein rpc` with one extension, and gives both after the handshake."""

    def start(*flags, capabilities=(), manifest=None, **offers):
        extension = puppet(**manifest or {})
        client = rpc(*flags, *extension.flags)
        extension.greet(*capabilities, **offers)
        return client, extension

    return start


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """A WASM module that does what its `do` argument says."""
    return str(guests.build_probe(tmp_path_factory.mktemp("probe")))


@pytest.fixture
def isolated():
    if not ISOLATED:
        pytest.skip("needs a network namespace, to keep away from this machine's real servers")


@pytest.fixture
def no_sandbox(rein):
    """For what holds without one: commands ask, and see the host's processes and files."""
    rein.flags += ["--sandbox", "off"]


@pytest.fixture
def bwrap():
    need_local("bwrap")


@pytest.fixture
def repository(rein):
    """Makes the project a repository with one commit."""
    rein.file("a", "a\n")
    on_host(rein, f"git init -qb main && git add . && {GIT} commit -qm first")


@pytest.fixture(scope="session")
def podman_engine():
    engine = Podman()
    yield engine
    engine.close()


@pytest.fixture
def podman(rein, podman_engine):
    rein.env |= podman_engine.env
    yield podman_engine
    podman_engine("rm", "--all", "--force", "--time=0")


@pytest.fixture
def sshd(tmp_path):
    server = Sshd(tmp_path.resolve() / "sshd")
    yield server
    server.close()


@pytest.fixture
def policy(tmp_path):
    """Gives the wrapper under which rein finds that text in /etc/rein/policy.yaml."""
    unshare = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
    etc = tmp_path / "etc"
    (etc / "rein").mkdir(parents=True)
    wrapper = [*unshare, "sh", "-c", f'mount --bind {etc} /etc && exec "$@"', "sh"]
    if subprocess.run([*wrapper, "true"]).returncode != 0:
        pytest.skip("needs a mount namespace, to leave this machine's /etc alone")

    def with_text(text):
        (etc / "rein/policy.yaml").write_text(text)
        return wrapper

    return with_text


@pytest.fixture
def plain(rein):
    """For what the guided harness, the default on loopback, would step in before."""
    rein.flags += ["--harness", "plain"]


@pytest.fixture(params=["guided", "plain"])
def each_harness(request, rein):
    """Runs a test of the agent loop as a local model gets it, and again as a hosted one does."""
    rein.flags += ["--harness", request.param]
    return request.param


@pytest.fixture
def do(rein, server):
    """Runs a prompt with a model that its server calls small."""
    serve_model(server)
    return lambda prompt, *script, flags=(): rein.run(
        *script, prompt=prompt, provider="llamacpp", flags=flags
    )


@pytest.fixture
def small_rpc(rein, server, rpc):
    """As `rpc`, with such a model."""
    serve_model(server)
    rein.flags += ["--provider", "llamacpp"]
    return rpc
