"""A file of finished fits, from which an interrupted batch resumes.

It is JSON Lines. The first line says what is being fitted, and each later line is a person's row.
"""

import hashlib
import json
import math
import os
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from catmodels.core import checks
from catmodels.core.trials import Trials
from catmodels.fitting.problem import simulate
from catmodels.fitting.space import Space
from catmodels.fitting.table import Fits, Row, Source

FORMAT, VERSION = "catmodels fits", 2
SEARCH = 2  # raise this whenever the same arguments would give other rows


def read_fits(path: str | os.PathLike[str], trials: Trials | None = None) -> Fits:
    """The fits in a checkpoint of any version, finished or not. The file is left as it is.

    The table's `attrs` hold the batch's settings, and its index each row's position in the batch.
    Version 1 saved no names, so give the `trials` that were fitted to have them filled in.
    """
    header, rows = _read(Path(path), Path(path).read_bytes())
    table = Fits([rows[position] for position in sorted(rows)], index=sorted(rows))
    if trials is not None:
        checks.kind("trials", trials, Trials)
        if _digest(trials, header["version"]) != header["data"]:
            raise ValueError(f"checkpoint {path} holds fits to other trials than these")
    if header["version"] == 1:
        names = [trials.participants[position] if trials else None for position in sorted(rows)]
        table.insert(0, "participant", names)
        table["fixed_lapse"] = checks.number("lapse", header["lapse"])
    table.attrs.update(header.items())
    table._source = Source(trials=trials)
    return table


class Checkpoint:
    """The `rows` that `path` holds, by position in the batch. It refuses another batch's file."""

    def __init__(
        self, path: str | os.PathLike[str], trials: Trials, space: Space, settings: Row
    ) -> None:
        self.path = Path(path)
        header = _line({"format": FORMAT, "version": VERSION} | _batch(trials, space, settings))
        content = self.path.read_bytes() if self.path.exists() else b""
        self.rows: dict[int, Row] = {}
        if header.startswith(content):
            self.path.write_bytes(header)
            return
        saved, self.rows = _read(self.path, content)
        if saved.get("search") != SEARCH:
            raise ValueError(
                f"checkpoint {self.path} cannot be resumed: its fits come from another release, "
                "which searched in another way. It is untouched, and cm.read_fits opens "
                "it. To fit afresh, give a new path"
            )
        wanted = json.loads(header)
        # Only saved names are compared, so a parameter added by a later release is no obstacle.
        if differing := [name for name in saved if not _same(saved[name], wanted.get(name))]:
            name = differing[0]
            raise ValueError(
                f"checkpoint {self.path} belongs to another batch: it differs in {name} "
                f"({saved[name]}, not {wanted.get(name)}). Give a new path"
            )
        os.truncate(self.path, content.rfind(b"\n") + 1)

    def add(self, position: int, row: Row) -> None:
        """Save one person's row."""
        with self.path.open("ab") as file:
            file.write(_line({"position in batch": position} | row))


def _read(path: Path, content: bytes) -> tuple[Row, dict[int, Row]]:
    """The header, and the rows by position. A half-written last line is no row."""
    lines = content.split(b"\n")
    header = _parse(path, lines[0], 1, "version")
    if header.get("format") != FORMAT:
        raise ValueError(f"checkpoint {path} is no file of fits: see its line 1")
    if header["version"] not in (1, VERSION):
        raise ValueError(f"checkpoint {path} is from a later release; upgrade catmodels to read it")
    key = "position" if header["version"] == 1 else "position in batch"
    rows = {}
    for number, line in enumerate(lines[1:-1], start=2):
        row = _parse(path, line, number, key)
        position = checks.count(key, row.pop(key), low=0)
        rows[position] = {k: tuple(v) if isinstance(v, list) else v for k, v in row.items()}
    return header, rows


def _parse(path: Path, line: bytes, number: int, key: str) -> Row:
    try:
        entry = json.loads(line)
    except ValueError:
        entry = None
    if not isinstance(entry, dict) or key not in entry:
        raise ValueError(f"checkpoint {path} is no file of fits: see its line {number}")
    return entry


def _same(saved: object, wanted: object) -> bool:
    """Equal, but for another processor's rounding."""
    if isinstance(saved, float) and isinstance(wanted, float):
        return math.isclose(saved, wanted, rel_tol=1e-9)
    return saved == wanted


def _digest(trials: Trials, version: object) -> str:
    digest = hashlib.sha256(json.dumps([str(name) for name in trials.participants]).encode())
    for array in (trials.lengths, trials.stimuli, trials.categories, trials.responses):
        digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    if version != 1:  # a model may read anything in the trials
        for codes in (trials.blocks, trials.items, trials.right_answers):
            digest.update(b"none" if codes is None else codes.astype("<i4").tobytes())
        names = [trials.people, trials.labels, trials.dimensions]
        digest.update(json.dumps([list(map(str, group)) for group in names]).encode())
        for frame in (trials.about, trials.kept):
            digest.update(frame.to_csv(lineterminator="\n").encode() if frame.size else b"none")
    return digest.hexdigest()


def _batch(trials: Trials, space: Space, settings: Row) -> Row:
    """Everything that the rows depend on."""
    # One run at an arbitrary point notices a model whose code was edited.
    probe = space.model_at(space.variants()[0], np.full(space.width, 0.3))
    try:
        squares = np.ravel(simulate(probe, trials.select(0)).probabilities) ** 2
        places = np.sqrt(np.arange(squares.size))  # a plain sum would miss swapped categories
        predictions, by_place = np.nansum([squares, squares * places], axis=1).tolist()
    except Exception:  # that person's row will say what went wrong
        predictions = by_place = None
    return {
        "search": SEARCH,
        "model": type(space.model).__name__,
        "data": _digest(trials, VERSION),
        "bounds": [[axis.name, *astuple(axis.range)[:3]] for axis in space.axes],
        "choices": space.choices,
        **settings,
        **{f"model.{name}": value for name, value in asdict(space.model).items()},
        "predictions": predictions,
        "predictions by place": by_place,
    }


def _line(entry: Row) -> bytes:
    return json.dumps(entry, default=_plain).encode() + b"\n"


def _plain(value: object) -> object:
    """What JSON keeps of an array, a function or anything else."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return value.tolist()
    return getattr(value, "__name__", str(value))
