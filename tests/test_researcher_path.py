"""The study in "Your own data" stands alone: a new experiment and model, fitted and compared."""

from pathlib import Path

import nbformat

CHAPTER = Path(__file__).parents[1] / "chapters" / "your-data.ipynb"


def test_a_new_model_is_compared_with_alcove_in_under_40_lines(tmp_path, monkeypatch):
    cells = nbformat.read(CHAPTER, 4).cells
    script = "\n".join(cell.source for cell in cells if "study" in cell.metadata.get("tags", []))
    assert len(script.splitlines()) < 40
    monkeypatch.chdir(tmp_path)
    study = {"__name__": "__main__"}
    exec(script, study)
    assert study["comparison"]["n_people"].tolist() == [6, 6]
    assert study["comparison"]["mean"].idxmin() == "MovingPrototypes"
