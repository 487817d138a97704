"""A Sphinx extension for what _config.yml cannot say."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

STUDENT_FILES = Path("assignments/release")
ICON = "_static/favicon.svg"


def link_repository(app: Sphinx, config: Config) -> None:
    """Add the buttons that need the repository's public address, if there is one."""
    if url := os.environ.get("BOOK_REPOSITORY_URL"):
        options = config.html_theme_options
        options.update(
            repository_url=url,
            repository_branch="main",
            use_issues_button=True,
            use_repository_button=True,
        )
        options["launch_buttons"].update(
            binderhub_url="https://mybinder.org", notebook_interface="jupyterlab"
        )


def use_icon(app: Sphinx, config: Config) -> None:
    """Without an icon, browsers report a missing file. A book of a few pages may go without."""
    if (app.srcdir / ICON).is_file():
        config.html_favicon = ICON


def name_repository(app: Sphinx, page: str, source: list[str]) -> None:
    """Fill in the repository's name in the steps that readers copy."""
    if url := os.environ.get("BOOK_REPOSITORY_URL"):
        source[0] = source[0].replace("OWNER/REPOSITORY", urlsplit(url).path.strip("/"))


def publish_assignments(app: Sphinx, error: Exception | None) -> None:
    """Copy the students' notebooks to the site. The sources hold solutions, and stay out."""
    released = app.srcdir / STUDENT_FILES
    if error is None and released.is_dir():
        shutil.copytree(released, app.outdir / STUDENT_FILES, dirs_exist_ok=True)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", link_repository)
    app.connect("config-inited", use_icon)
    app.connect("source-read", name_repository)
    app.connect("build-finished", publish_assignments)
    return {"parallel_read_safe": True}
