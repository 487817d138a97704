"""The assignments: what students are given, and how their answers are graded."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from copy import deepcopy
from pathlib import Path

import nbformat
import openpyxl
import pytest
from bs4 import BeautifulSoup
from nbgrader.utils import is_grade, is_solution

from assignments import grading, marks, running, sources, submissions
from assignments.__main__ import main

ROOT = Path(__file__).parents[1]
SOURCES = sources.sources()
NAMES = ["alcove", "fitting", "gate", "rule-module", "shift", "similarity"]
SECRET = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)\n(.*?)END \1", re.DOTALL)

every_assignment = pytest.mark.parametrize("name", NAMES)


def blank(name):
    return nbformat.read(sources.RELEASE / name / f"{name}.ipynb", 4)


def answered(name, old="", new=""):
    """The student version, filled in with the model answers, and with `old` changed to `new`."""
    notebook = blank(name)
    for cell, model in zip(notebook.cells, SOURCES[name].cells, strict=True):
        if is_solution(cell):
            cell.source = model.source.replace(old, new, 1)
    assert not old or sum(old in c.source for c in SOURCES[name].cells if is_solution(c)) == 1
    return notebook


def cell_of(notebook, name):
    return next(cell for cell in notebook.cells if cell.id == name)


def with_cells(notebook, after, *cells):
    place = notebook.cells.index(cell_of(notebook, after)) + 1
    notebook.cells[place:place] = cells
    return notebook


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def table(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {(row["student"], row["assignment"]): row for row in csv.DictReader(file)}


def feedback(out, row):
    return BeautifulSoup((out / row["feedback"]).read_text(encoding="utf-8"), "html.parser")


def secrets():
    """Every line of a solution, hidden test or model answer that its handout does not share."""
    for source in SOURCES.values():
        hidden, shown = [], ""
        for cell in source.cells:
            if is_solution(cell) and is_grade(cell):
                hidden.append(cell.source)
            else:
                hidden += [match[2] for match in SECRET.finditer(cell.source)]
                shown += SECRET.sub("", cell.source)
        lines = {line.strip() for line in "\n".join(hidden).splitlines()}
        yield from (line for line in lines if len(line) > 30 and line not in shown)


def notebook_text(path):
    return "\n".join(cell.source for cell in nbformat.read(path, 4).cells)


# What students are given


@every_assignment
def test_each_has_twenty_marks_for_checked_code_and_ten_for_writing_with_a_rubric(name):
    cells = SOURCES[name].cells
    checks = [cell for cell in cells if is_grade(cell) and not is_solution(cell)]
    assert sum(cell.metadata.nbgrader.points for cell in checks) == 20
    assert sum(cell.metadata.nbgrader.get("points", 0) for cell in cells) == 30
    for cell in checks:
        visible, _ = cell.source.split("### BEGIN HIDDEN TESTS")
        assert "assert " in visible
    for question, cell in zip(cells, cells[1:], strict=False):
        if is_grade(cell) and is_solution(cell):
            rubric = question.source.split("*Rubric:*")[1]
            shares = re.findall(r"(?:^|;) (\d) (?:mark )?for (each)?", rubric)
            assert sum(int(n) * (2 if each else 1) for n, each in shares) == (
                cell.metadata.nbgrader.points
            )


def test_the_committed_release_is_current(tmp_path):
    sources.release(tmp_path)
    fresh, committed = (
        {path.relative_to(folder): nbformat.read(path, 4) for path in folder.glob("*/*.ipynb")}
        for folder in (tmp_path, sources.RELEASE)
    )
    assert sorted(path.stem for path in fresh) == NAMES
    assert fresh == committed, "run `make assignments`"


def test_release_holds_no_solution_or_hidden_test():
    lines = list(secrets())
    assert len(lines) > 200
    everything = "\n".join(cell.source for name in NAMES for cell in SOURCES[name].cells)
    assert all(line in everything for line in lines)
    for path in sources.RELEASE.glob("*/*.ipynb"):
        text = notebook_text(path)
        assert [line for line in lines if line in text] == []
        assert not re.search("SOLUTION|HIDDEN TESTS|hidden_checks", path.read_text("utf-8"))
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_site_offers_each_student_version_and_no_secret(site):
    page = BeautifulSoup((site / "docs/assignments.html").read_text("utf-8"), "html.parser")
    offered = [site / "docs" / link["href"] for link in page.select("article a[download]")]
    assert sorted(path.stem for path in offered) == NAMES
    assert all(nbformat.read(path, 4) == blank(path.stem) for path in offered)

    # A chapter may happen to share a line of NumPy with a solution, but not a hint or an answer.
    lines = [line for line in secrets() if re.search(r"([a-z]+ ){5}", line)]
    assert len(lines) > 50
    for path in site.rglob("*"):
        if path.suffix in (".html", ".ipynb", ".md", ".txt", ".py"):
            text = path.read_text(encoding="utf-8")
            if path.suffix == ".html":
                text = BeautifulSoup(text, "html.parser").get_text()
            elif path.suffix == ".ipynb":
                text = notebook_text(path)
            assert "hidden_checks" not in text, path
            assert [line for line in lines if line in text] == [], path


def test_release_does_not_overwrite_answers(tmp_path):
    hand_in(tmp_path, {"gate/gate.ipynb": answered("gate")})
    with pytest.raises(ValueError, match="has been worked in"):
        sources.release(tmp_path)
    assert nbformat.read(tmp_path / "gate/gate.ipynb", 4) == answered("gate")


def test_nbgrader_itself_makes_the_same_release(tmp_path, monkeypatch):
    shutil.copytree(sources.SOURCE / "gate", tmp_path / "source/gate")
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", "gate"]
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for alembic
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert notebook_text(tmp_path / "release/gate/gate.ipynb") == notebook_text(
        sources.RELEASE / "gate/gate.ipynb"
    )


# The checks. Each mistake is (assignment, the check that must catch it, right, wrong).

MISTAKES = {
    "signed gaps": (
        "similarity",
        "similarities",
        "np.abs(stimuli[:, None] - exemplars)",
        "(exemplars - stimuli[:, None])",
    ),
    "no root": ("similarity", "similarities", " ** (1 / r)", ""),
    "only 0s flipped": ("similarity", "distort", "1 - item[flipped]", "1"),
    "gamma inside the sum": (
        "similarity",
        "categorize",
        "similarity[:, families == 0].sum(axis=1) ** gamma",
        "(similarity[:, families == 0] ** gamma).sum(axis=1)",
    ),
    "averaged too early": (
        "similarity",
        "recognize",
        "(studied / (studied + lures)).mean()",
        "studied.mean() / (studied.mean() + lures.mean())",
    ),
    "attention of 1": ("similarity", "experiment", "1 / n_features", "1.0"),
    "strict teachers": ("alcove", "errors", "max(1.0, outputs[category])", "1.0"),
    "attention's sign": ("alcove", "attention", "return -c *", "return c *"),
    "weights updated first": (
        "alcove",
        "trial",
        "= attention_move(error, weights,",
        "= attention_move(error, new_weights,",
    ),
    "no clipping": (
        "alcove",
        "trial",
        "np.maximum(attention + model.attention_rate * move, 0)",
        "attention + model.attention_rate * move",
    ),
    "drift too weak": (
        "alcove",
        "learn",
        "(1 - drift) * attention + drift * even",
        "attention + drift**3 * (even - attention)",
    ),
    "no shift": ("alcove", "design", "second[:, relevant]", "second[:, 0]"),
    "sides swapped": ("rule-module", "sides", "np.exp(-gain", "np.exp(gain"),
    "one boundary": ("rule-module", "nodes", "boundaries[i]", "boundaries[0]"),
    "strict rule teachers": ("rule-module", "train", "np.minimum(0, outputs)", "np.zeros(2)"),
    "learning on test trials": ("rule-module", "train", "if category >= 0:", "if True:"),
    "plain or": ("rule-module", "problems", "is_large != is_dark", "is_large | is_dark"),
    "feedback in the test": ("rule-module", "experiment", "np.full(len(items), -1)", "labels"),
    "modules swapped": (
        "gate",
        "mix",
        "share * exemplar + (1 - share) * rule",
        "share * rule + (1 - share) * exemplar",
    ),
    "gate stuck at a half": ("gate", "lesions", "gate.mean()", "0.5"),
    "kinds out of order": ("gate", "profile", '"exception", "novel")', '"novel", "exception")'),
    "zero over zero": ("gate", "credit", " if overall > 0 else gate", ""),
    "bias's sign": ("gate", "therapy", "+ bias", "- bias"),
    "normalized before clipping": ("shift", "pull", "positive.sum()", "attention.sum()"),
    "strict shift teachers": ("shift", "clock", "max(1, outputs[category])", "1"),
    "test trials counted": (
        "shift",
        "clock",
        "            continue",
        "            counter += 1\n            continue",
    ),
    "surprise reversed": (
        "shift",
        "surprise",
        "else 1 - answers[-1][category]",
        "else answers[-1][category]",
    ),
    "the average learner": ("shift", "share", ".prod(axis=1).mean()", ".mean(axis=0).prod()"),
    "always the first dimension": (
        "shift",
        "design",
        "stimuli[:, rule_dimension]",
        "stimuli[:, 0]",
    ),
    "misses scored": (
        "fitting",
        "likelihood",
        "flatnonzero(responses >= 0)",
        "arange(len(responses))",
    ),
    "always two categories": ("fitting", "lapses", "probabilities.shape[-1]", "2"),
    "one lapse rate": ("fitting", "search", "for lapse in lapses", "for lapse in lapses[:1]"),
    "misses counted": ("fitting", "evidence", "np.sum(responses >= 0)", "len(responses)"),
    "no lapses": (
        "fitting",
        "respond",
        "with_lapses(probabilities, lapse)[:, 1]",
        "probabilities[:, 1]",
    ),
}


def failures(name, notebook, check, hidden):
    """Run a notebook's answers in this process, and return one check's complaint."""
    wanted = cell_of(SOURCES[name] if hidden else notebook, f"{name}-{check}")
    space = {}
    for cell in notebook.cells[: notebook.cells.index(cell_of(notebook, wanted.id))]:
        if cell.cell_type == "code" and not is_grade(cell) and "print(" not in cell.source:
            exec(re.sub(r"^fig, .*", "", cell.source, flags=re.DOTALL | re.MULTILINE), space)
    try:
        exec(wanted.source, space)
    except AssertionError as error:
        return str(error)
    return ""


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_subtle_mistake_passes_the_visible_check_and_fails_the_hidden_one(mistake):
    name, check, right, wrong = MISTAKES[mistake]
    assert failures(name, answered(name), check, hidden=True) == ""
    assert failures(name, answered(name, right, wrong), check, hidden=False) == ""
    assert failures(name, answered(name, right, wrong), check, hidden=True) != ""


@pytest.mark.parametrize(
    ("name", "check", "right", "call"),
    [
        (
            "similarity",
            "similarities",
            "np.exp(-c * distances)",
            "cm.similarity(stimuli, exemplars, c, attention, r)",
        ),
        (
            "shift",
            "clock",
            "np.array(answers)",
            "model.simulate(cm.Trials([stimuli], [categories])).probabilities[0]",
        ),
        (
            "alcove",
            "learn",
            "np.array(correct)",
            "cm.summaries.accuracy(model.simulate(cm.Trials([stimuli], [categories])))[0]",
        ),
    ],
)
def test_calling_the_package_is_caught(name, check, right, call):
    complaint = failures(name, answered(name, right, call), check, hidden=True)
    assert "without calling catmodels" in complaint


# Grading a class

PAYLOAD = '<script>alert("x")</script>'


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A class of all sorts, graded once by the real command."""
    code, words = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell
    folder = tmp_path_factory.mktemp("class")
    tampered = answered("alcove", *MISTAKES["attention's sign"][2:])
    for cell in filter(is_grade, tampered.cells):
        cell.metadata.nbgrader.points = 100
        cell.source = "pass"
    tampered.cells.remove(cell_of(tampered, "alcove-attention"))
    untidy = answered("gate", "share = gate[:, None]", "share = column(gate)")
    cell_of(untidy, "gate-recovery").source = "YOUR ANSWER HERE"
    with_cells(untidy, "gate-recovery", words(f"=1+1 {PAYLOAD}"))
    noisy = f"from IPython.display import HTML\nprint({PAYLOAD!r})\nHTML({PAYLOAD!r})"
    untidy.cells[:0] = [code("def column(x):\n    return x[:, None]"), code(noisy), code("1 +")]
    for cell in untidy.cells:
        cell.metadata = {}
    files = {f"right/{name}.ipynb": answered(name) for name in NAMES}
    files |= {f"blank/{name}/{name}.ipynb": blank(name) for name in NAMES}
    for mistake in ("strict teachers", "attention's sign", "weights updated first"):
        files[f"{mistake}.ipynb"] = answered("alcove", *MISTAKES[mistake][2:])
    files |= {
        "package.ipynb": answered(
            "similarity",
            "np.exp(-c * distances)",
            "cm.similarity(stimuli, exemplars, c, attention, r)",
        ),
        "dead kernel.ipynb": answered(
            "gate",
            "share = gate[:, None]",
            "share = gate[:, None]\n    len(gate) == 3 and __import__('os')._exit(1)",
        ),
        "tampered.ipynb": tampered,
        "=Zoë & O'Neil.ipynb": untidy,
        "corrupt.ipynb": json.dumps(answered("gate"))[:5000],
        "chapter.ipynb": nbformat.v4.new_notebook(cells=[code("1")]),
        "printout/gate.pdf": "%PDF",
    }
    command = ["-m", "assignments", "grade", hand_in(folder / "in", files), "--out", folder / "out"]
    subprocess.run([sys.executable, *command, "--timeout", "120"], cwd=ROOT, check=True)
    return folder / "out"


@every_assignment
def test_right_answers_get_every_code_mark_and_blank_ones_none(graded, name):
    columns = ("status", "code", "written", "awaiting", "total", "out_of")
    right, empty = ([table(graded)[who, name][c] for c in columns] for who in ("right", "blank"))
    assert right == ["awaiting marks", "20", "0", "10", "", "30"]
    assert empty == ["graded", "0", "0", "0", "0", "30"]
    page = feedback(graded, table(graded)["right", name])
    assert page.select("img") and not page.select(".error")
    assert sum("awaiting marks" in cell.text for cell in page.select("td")) == 3


@pytest.mark.parametrize(
    ("student", "name", "code", "hint"),
    [
        ("strict teachers", "alcove", "12", "Teachers must be humble"),
        ("attention's sign", "alcove", "7", "The sign is wrong"),
        ("weights updated first", "alcove", "15", "before they change"),
        ("tampered", "alcove", "7", "The sign is wrong"),
        ("package", "similarity", "16", "without calling catmodels"),
        ("dead kernel", "gate", "13", "the kernel died"),
        ("corrupt", "", "0", "cannot be read"),
        ("chapter", "", "0", "not one of the assignments"),
        ("printout", "", "0", "No notebook"),
    ],
)
def test_a_fault_costs_its_own_marks_and_the_feedback_says_why(graded, student, name, code, hint):
    row = table(graded)[student, name]
    assert row["code"] == code
    assert hint in feedback(graded, row).text


def test_feedback_gives_away_no_hidden_code_or_model_answer(graded):
    for name in NAMES:
        text = feedback(graded, table(graded)["blank", name]).text
        assert [line for line in secrets() if line in text] == []
    assert "downhill" not in feedback(graded, table(graded)["tampered", "alcove"]).text


def test_added_cells_count_and_students_text_stays_text(graded):
    row = table(graded)["'=Zoë & O'Neil", "gate"]
    assert (row["code"], row["awaiting"], row["file"][0]) == ("20", "10", "'")
    page = feedback(graded, row)
    assert page.h1.text == "Feedback for =Zoë & O'Neil"
    assert PAYLOAD in page.text and not page.select("script")
    sheet = openpyxl.load_workbook(graded / "marks.xlsx")["marks"]
    cells = [cell for cells in sheet for cell in cells if str(cell.value).startswith("=")]
    assert {cell.value for cell in cells} == {"=Zoë & O'Neil", f"=1+1 {PAYLOAD}"}
    assert {cell.data_type for cell in cells} == {"s"}


def test_an_endless_loop_costs_only_the_checks_that_reach_it(tmp_path):
    looping = answered(
        "fitting",
        "    charge =",
        "    while len(responses) == 100:\n        __import__('time').sleep(1)\n    charge =",
    )
    hand_in(tmp_path / "in", {"ada.ipynb": looping})
    main(["grade", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--timeout", "15"])
    row = table(tmp_path / "out")["ada", "fitting"]
    assert (row["code"], row["notes"]) == ("16", "Stopped: it ran out of time.")


def test_cells_that_will_not_stop_or_stop_everything(monkeypatch):
    monkeypatch.setattr(running, "MAX_MEMORY", 300_000_000)
    stubborn = (
        "while True:\n    try:\n        print('spam')\n    except BaseException:\n        pass"
    )
    greedy = "import time\nhoard = b'x' * 350_000_000\ntime.sleep(60)"
    outcomes = running.run(["x = 1", stubborn, "exit()", greedy, "input()", "print(x)"], timeout=3)
    assert [outcome.error[:26] for outcome in outcomes] == [
        "",
        "Stopped: it ran out of tim",
        "Stopped: it shut Python do",
        "Stopped: it used too much ",
        "StdinNotImplementedError: ",
        "",
    ]
    assert len(outcomes[1].text) <= running.MAX_TEXT
    assert outcomes[-1].text == "1\n"


def test_a_broken_installation_grades_nobody(tmp_path, monkeypatch):
    broken = deepcopy(SOURCES["gate"])
    next(cell for cell in broken.cells if cell.cell_type == "code").source = "import not_installed"
    monkeypatch.setattr(grading, "sources", lambda: {"gate": broken})
    hand_in(tmp_path / "in", {"ada.ipynb": answered("gate")})
    with pytest.raises(ValueError, match="model answer to gate fails.*not_installed"):
        grading.grade(tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out/grades.csv").exists()


# Marks for written answers


def enter(path, values):
    workbook = openpyxl.load_workbook(path)
    for cell, value in values.items():
        workbook["marks"][cell] = value
    workbook.save(path)


def test_marks_survive_regrading_but_a_changed_answer_is_marked_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "_check_model_answer", lambda *_: None)  # tested above, and slow
    folder, out = hand_in(tmp_path / "in", {"007.ipynb": answered("gate")}), tmp_path / "out"

    def regrade(**files):
        grading.grade(hand_in(folder, {f"{k}.ipynb": v for k, v in files.items()}), out)
        return [table(out)["'007", "gate"][name] for name in ("written", "awaiting", "total")]

    assert regrade() == ["0", "10", ""]
    enter(out / "marks.xlsx", {"D2": 0, "D3": 3.5, "D4": "2", "F3": "Clear <b>and</b> brief"})
    assert regrade(latecomer=answered("gate")) == ["5.5", "0", "25.5"]
    assert "Clear <b>and</b> brief" in feedback(out, table(out)["'007", "gate"]).text
    assert table(out)["latecomer", "gate"]["awaiting"] == "10"
    changed = answered("gate", "Without exemplars", "With no exemplars")
    assert regrade(**{"007": changed}) == ["2", "4", ""]
    assert regrade(**{"007": answered("gate")}) == ["5.5", "0", "25.5"]
    assert len(list((out / "cache").rglob("output.pkl"))) == 1


ANSWER = marks.Answer("Zoë", "gate-recovery", "It learns\nto guess.", 3, "Why?", "Because.")


@pytest.mark.parametrize("mark", [4, -1, "good", "nan", "=1+1", True])
def test_a_bad_mark_is_refused_by_row(tmp_path, mark):
    marks.update(tmp_path / "marks.xlsx", [ANSWER])
    enter(tmp_path / "marks.xlsx", {"D2": mark})
    with pytest.raises(ValueError, match="row 2, column 'mark'.* from 0 to 3"):
        marks.update(tmp_path / "marks.xlsx", [ANSWER])


def test_the_first_releases_workbook_still_opens(tmp_path):
    path = shutil.copyfile(ROOT / "tests/inputs/marks/v1.xlsx", tmp_path / "marks.xlsx")
    assert marks.update(path, [ANSWER]) == {ANSWER.key: (2.5, "Say what it guesses.")}


# Finding the submissions

LAYOUTS = {
    "Ada Lovelace.ipynb": "Ada Lovelace",
    "a.turing.ipynb.json": "a.turing",
    "ghopper/my work/final (2).ipynb": "ghopper",
    "Zoë Ng_4711_assignsubmission_file/gate.ipynb": "Zoë Ng 4711",
    "ngzoe_LATE_4712_990011_gate-1.ipynb": "ngzoe 4712",
    "Week 2_zng3_attempt_2027-01-05-10-11-12_gate.ipynb": "zng3",
}


@pytest.mark.parametrize("packing", ["folder", "zip", "zipped folder"])
def test_students_are_found_however_the_files_arrive(tmp_path, packing):
    clutter = ["ghopper/.ipynb_checkpoints/a.ipynb", "__MACOSX/._a.ipynb", "ghopper/notes.txt"]
    files = dict.fromkeys([*LAYOUTS, *clutter], blank("gate"))
    if packing == "folder":
        path = hand_in(tmp_path, files)
    else:
        front = "week 2/" * (packing == "zipped folder")
        path = zipped(tmp_path / "all.zip", {front + name: nb for name, nb in files.items()})
    found = submissions.collect(path)
    assert sorted(entry.student for entry in found) == sorted(LAYOUTS.values())
    assert all(entry.cells for entry in found)


def test_a_students_own_zip_is_opened_and_bad_files_are_reported(tmp_path, monkeypatch):
    own = zipped(tmp_path / "own.zip", {"work/gate.ipynb": blank("gate")}).read_bytes()
    files = {"ada.zip": own, "bo.zip": own[:99], "cy.ipynb": b"", "di.ipynb": b"[]"}
    files["ed.ipynb"] = b" " * 200_000
    monkeypatch.setattr(submissions, "MAX_NOTEBOOK_BYTES", 100_000)
    found = submissions.collect(zipped(tmp_path / "all.zip", files))
    assert [entry.student for entry in found] == ["ada", "bo", "cy", "di", "ed"]
    assert [bool(entry.problem) for entry in found] == [False, True, True, True, True]
    assert "over the limit" in found[-1].problem


def test_two_versions_from_one_student_are_both_graded(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "_check_model_answer", lambda *_: None)
    hand_in(tmp_path / "in", dict.fromkeys(["ada/a.ipynb", "ada/b.ipynb"], blank("gate")))
    grading.grade(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out/grades.csv").read_text("utf-8").count("One of 2 files") == 2
    assert len(list((tmp_path / "out/feedback").iterdir())) == 2


@pytest.mark.parametrize("name", ["missing", ".", "broken.zip"])
def test_nothing_to_grade_is_an_error(tmp_path, capsys, name):
    folder = hand_in(
        tmp_path / "in", {"broken.zip": "x"} if name.endswith("zip") else {"a.pdf": "x"}
    )
    with pytest.raises(SystemExit):
        main(["grade", str(folder / name), "--out", str(tmp_path / "out")])
    assert "error: submissions:" in capsys.readouterr().err
