"""Time each chapter in a fresh kernel on one core, with its peak memory and its panel's redraws.

    python benchmarks/chapters.py [NAME ...]

Linux only. Run it twice: the first run after a change also compiles the kernels. Each of a
panel's controls is moved to both of its ends and back. A redraw is timed in the kernel, from the
new value until the picture has been sent to the browser.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import nbformat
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
    kinds = ipywidgets.SelectionSlider, ipywidgets.Dropdown, ipywidgets.Checkbox
    redraws = []
    for control in [thing for thing in gc.get_objects() if type(thing) in kinds]:
        trait, ends = "value", [False, True]
        if hasattr(control, "options"):
            trait, ends = "index", [0, len(control.options) - 1]
        for place in [*ends, getattr(control, trait)]:
            if place != getattr(control, trait):
                start = time.perf_counter()
                setattr(control, trait, place)
                seconds = time.perf_counter() - start
                redraws.append([seconds, f"{control.description} = {control.value}"])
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
    if redraws:
        typical, (slowest, move) = median(seconds for seconds, _ in redraws), max(redraws)
        yield f"{path.stem}: median redraw", f"{typical * 1000:.0f} ms", "< 300 ms"
        yield f"{path.stem}: slowest redraw, {move}", f"{slowest * 1000:.0f} ms", "< 300 ms"


def main(names: list[str]) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    paths = [CHAPTERS / f"{name}.ipynb" for name in names] or sorted(CHAPTERS.glob("*.ipynb"))
    for path in paths:
        for what, result, target in measure(path):
            print(f"{what:70} {result:>22}  {target}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
