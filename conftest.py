"""Options and fixtures shared by the tests and by the chapters, which nbval runs as tests."""

import os
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import joblib
import pytest
import yaml
from playwright.sync_api import sync_playwright

pytest_plugins = ["chapter_checks"]

ROOT = Path(__file__).parent
# Slow besides the tests that are marked so, and those that use a browser or build a site.
SLOW = [
    ".ipynb",
    "_findings.py",
    "grading/test_kernels.py",
    "dask_cluster",
    "examples_run",
    "nbgrader_itself",
    "grading/test_checks.py",
    "printed_values",
    "processes_give",
    "test_a_class_",
]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--site", type=Path, help="test this built site instead of building one")


@pytest.hookimpl(tryfirst=True)  # before -m chooses among the marks
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = getattr(item, "fixturenames", [])
        if "site" in fixtures:
            item.add_marker("site")
        if {"browser", "build_book"} & set(fixtures) or any(part in item.nodeid for part in SLOW):
            item.add_marker("slow")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nFAILED: --no-skips allows no skipped test", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def dask_cluster():
    """Two workers on this machine, to which joblib sends its jobs."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        yield cluster


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, found on the PATH."""
    programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    program = next(filter(None, programs), None)
    if program is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    """A tab that reaches only this machine. An outside request or script error fails the test."""
    problems = []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:")), refuse)
        tab = context.new_page()
        tab.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        yield tab
    assert not problems


@pytest.fixture(scope="session")
def build_book(tmp_path_factory):
    """A function that builds a site, by default from stored outputs, and returns its folder."""

    def build(source, run=False, **environment):
        folder = tmp_path_factory.mktemp("book")
        config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
        config["execute"]["execute_notebooks"] = "force" if run else "off"
        extensions = config["sphinx"]["local_extensions"]
        extensions.update({name: str(ROOT / path) for name, path in extensions.items()})
        (folder / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        program = shutil.which("jupyter-book", path=Path(sys.executable).parent)
        paths = [source, "--config", folder / "_config.yml", "--path-output", folder]
        subprocess.run(
            [program, "build", "-q", "-W", "-n", "--keep-going", *paths],
            env=os.environ | environment,
            check=True,
        )
        return folder / "_build" / "html"

    return build


@pytest.fixture(scope="session")
def site(request, build_book):
    """The folder of the built site."""
    given = request.config.getoption("--site")
    return given.resolve() if given else build_book(ROOT)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def site_url(site):
    """The address of the built site, served on this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
