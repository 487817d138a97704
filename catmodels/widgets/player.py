"""The player in Jupyter. The browser runs the trials, and asks Python only to keep the file."""

import os
from pathlib import Path
from typing import TypedDict

import anywidget
import traitlets

from catmodels.core.trials import Trials
from catmodels.widgets import folder as run_files
from catmodels.widgets.design import describe
from catmodels.widgets.live import show_live
from catmodels.widgets.page import SCRIPTS, player_html, source
from catmodels.widgets.tasks import Task

NOT_RUNNING = "Run this cell to play."
RENDER = """
const render = ({ model, el }) => showPlayer(el, model.get("design"), kernelStore(model));
export default { render };
"""


class Request(TypedDict):
    """A message from `kernelStore` in stores.js. Each action has only the fields it needs."""

    id: str
    action: str
    code: str
    length: int
    text: str


class PlayerWidget(anywidget.AnyWidget):
    _esm = source(*SCRIPTS) + RENDER
    _css = source("player.css")
    design = traitlets.Dict().tag(sync=True)


class Player:
    """What `play` returns: the way to the results of whoever is playing in it."""

    def __init__(self, task: Task, folder: str | os.PathLike[str], seed: int) -> None:
        self.widget = PlayerWidget(design=describe(task, seed))
        self.widget.on_msg(lambda widget, request, _: widget.send(self._reply(request)))
        self._runs = run_files.RunFolder(task, folder)
        self._paths: dict[str, Path] = {}
        self._playing: Path | None = None

    def trials(self) -> Trials | None:
        """The saved trials of whoever last entered a code here, or None if there are none."""
        if self._playing is None or not self._playing.exists():
            return None
        return self._runs.task.read(self._playing)

    def _ipython_display_(self) -> None:
        """Show nothing more when `play` ends a cell."""

    def _reply(self, request: Request) -> dict[str, object]:
        try:
            return {"id": request["id"], "result": self._do(request)}
        except (ValueError, OSError) as error:
            return {"id": request["id"], "error": str(error)}

    def _do(self, request: Request) -> object:
        if request["action"] == "codes":
            return sorted(self._runs.copies())
        if request["action"] == "load":
            path = self._playing = self._paths[request["code"]] = self._runs.find(request["code"])
            return {"text": run_files.read(path), "plan": self._runs.original_plan(path)}
        run_files.append(self._paths[request["code"]], request["length"], request["text"])
        return None


def play(task: Task, folder: str | os.PathLike[str] = "my-runs", seed: int = 0) -> Player:
    """Let the reader do a `task`, saving each response to their own CSV file in `folder`.

    Entering the same code again resumes the run, and the result's `trials()` reads it. On a web
    page made from the notebook, the same player saves in the browser.
    """
    player = Player(task, folder, seed)
    show_live(player.widget, player_html(player.widget.design, NOT_RUNNING), NOT_RUNNING)
    return player
