"""Time writing the playable pages, and reading and pooling a class's files."""

import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import catmodels as cm
from catmodels import widgets

with tempfile.TemporaryDirectory() as scratch:
    for name in ["5-4", "rule-and-exception"]:
        start = time.process_time()
        widgets.write_page(widgets.task(name), page := Path(scratch, "page.html"))
        print(f"{name}: {time.process_time() - start:.1f} CPU s, {page.stat().st_size // 1000} kB")

task = widgets.task("5-4")
for size in [30, 300]:
    people = cm.Shift().simulate(task.experiment.trials(size)).respond()
    with tempfile.TemporaryDirectory() as scratch:
        for number, rows in people.to_frame().groupby("participant"):
            rows.to_csv(Path(scratch, f"{number}.csv"), index=False)
        start = time.process_time()
        assert task.read(scratch).n_learners == size
        print(f"reading {size} runs: {time.process_time() - start:.1f} CPU s")
        start = time.process_time()
        with redirect_stdout(io.StringIO()):
            widgets.pool_class(scratch, task, simulated=True)
        print(f"pooling them: {time.process_time() - start:.1f} CPU s")
