"""A real JupyterLab for tests to drive."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

NOTEBOOK = "jupyterapp.shell.currentWidget"


@contextmanager
def serving(command, folder, environment):
    """Start JupyterLab with private settings. Yield its address and its token."""
    private, token = folder.with_name("jupyter"), secrets.token_hex()
    kinds = ["JUPYTER_CONFIG", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES"]
    environment = environment | {f"{kind}_DIR": str(private / kind) for kind in kinds}
    settings = {
        "ServerApp": {"allow_root": True, "ip": "127.0.0.1", "port": 0, "log_level": "ERROR"},
        "IdentityProvider": {"token": token},
        "LabApp": {
            "open_browser": False,
            "expose_app_in_browser": True,
            "news_url": None,
            "extension_manager": "readonly",
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        },
    }
    (private / "JUPYTER_CONFIG").mkdir(parents=True)
    (private / "JUPYTER_CONFIG" / "jupyter_server_config.json").write_text(json.dumps(settings))
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            while not any(private.glob("*/jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            yield json.loads(next(private.glob("*/jpserver-*.json")).read_text())["url"], token
        finally:
            server.terminate()


def serving_with_this_package(folder):
    """As `serving`, with kernels that import the package under test."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(Path(__file__).parents[1])}
    return serving([sys.executable, "-m", "jupyterlab"], folder, environment)


def wait_for_kernel(page):
    status = f"{NOTEBOOK}?.sessionContext?.kernelDisplayStatus"
    page.wait_for_function(f"window.jupyterapp && {status} == 'idle'")


def run_command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)
