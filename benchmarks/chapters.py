"""Time each chapter in a fresh kernel on one core, with its peak memory and its sliders' redraws.

    python benchmarks/chapters.py [NAME ...]

Linux only. Run it twice: the first run after a change also compiles the kernels. A redraw is timed
in the kernel, from a slider's new value until the picture has been sent to the browser.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import pandas as pd
from nbclient import NotebookClient

CHAPTERS = Path(__file__).parents[1] / "chapters"
LAST_CELL = """
def measure():
    import gc, json, pathlib, time

    import ipywidgets, psutil

    cpu = memory = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        cpu += sum(process.cpu_times()[:4])
        status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
        memory += 1024 * int(status.split("VmHWM:")[1].split()[0])
    sliders = [thing for thing in gc.get_objects() if type(thing) is ipywidgets.SelectionSlider]
    redraws = []
    for slider in sliders:
        times = []
        for position in range(len(slider.options)):
            start = time.perf_counter()
            slider.index = position
            times.append(time.perf_counter() - start)
        redraws.append([slider.description, max(times)])
    print(json.dumps([cpu, memory, redraws]))

measure()
"""


def measure(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield a measure, its result and its target for each thing measured in one chapter."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    start = time.perf_counter()
    NotebookClient(notebook, extra_arguments=["--log-level=ERROR"]).execute(cwd=path.parent)
    elapsed = time.perf_counter() - start
    cpu, memory, redraws = json.loads("".join(part.text for part in notebook.cells[-1].outputs))
    yield f"{path.stem}: time", f"{elapsed:.1f} s ({cpu:.1f} s CPU)", "< 60 s"
    yield f"{path.stem}: peak memory", f"{memory / 1e6:.0f} MB", "< 1000 MB"
    for label, seconds in redraws:
        yield f"{path.stem}: slowest redraw, {label}", f"{seconds * 1000:.1f} ms", "< 300 ms"


def main(names: list[str]) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    paths = [CHAPTERS / f"{name}.ipynb" for name in names] or sorted(CHAPTERS.glob("*.ipynb"))
    rows = [row for path in paths for row in measure(path)]
    print(pd.DataFrame(rows, columns=["measure", "result", "target"]).to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1:])
