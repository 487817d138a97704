"""The tables that ship with the package. docs/data.md gives their sources."""

from importlib.resources import files

import pandas as pd

_FOLDER = files("catmodels.data")


def names() -> list[str]:
    """The names that `load` accepts."""
    tables = (file.name for file in _FOLDER.iterdir() if file.name.endswith(".csv"))
    return sorted(name.removesuffix(".csv") for name in tables)


def load(name: str) -> pd.DataFrame:
    """One table, such as "five-four-means"."""
    if name not in names():
        raise ValueError(f"name must be one of {', '.join(names())}; not {name!r}")
    with (_FOLDER / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)
