"""The workbook in which an instructor marks written answers. Grading only ever adds rows to it.

It is a workbook because a CSV file comes back from a spreadsheet with its text changed.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment

WIDTHS = {
    "student": 20,
    "question": 22,
    "answer": 70,
    "mark": 7,
    "out_of": 7,
    "comment": 40,
    "question_and_rubric": 70,
    "model_answer": 70,
    "key": 20,
}


@dataclass(frozen=True)
class Answer:
    """A written answer, with what its marker needs."""

    student: str
    question: str
    answer: str
    out_of: float
    question_and_rubric: str
    model_answer: str

    @property
    def key(self) -> str:
        """Ties a mark to these very words, so that a changed answer is marked afresh.

        Instructors' workbooks hold these keys: every later release must compute the same ones.
        """
        identity = json.dumps([self.student, self.question, self.answer.split()])
        return "v1-" + hashlib.sha256(identity.encode()).hexdigest()[:16]


def update(path: Path, answers: list[Answer]) -> dict[str, tuple[float | None, str]]:
    """Add a row for each new answer, and return every answer's mark and comment by key."""
    try:
        workbook = openpyxl.load_workbook(path) if path.exists() else _new_workbook()
        sheet = workbook["marks"]
    except (BadZipFile, KeyError):
        raise ValueError(f"{path} is not a workbook with a sheet called 'marks'") from None
    header, *rows = list(sheet.values) or [()]
    if missing := [name for name in ("key", "mark", "comment") if name not in header]:
        raise ValueError(f"{path}: row 1 has lost its heading {missing[0]!r}")

    wanted = {answer.key: answer for answer in answers}
    marks: dict[str, tuple[float | None, str]] = {}
    for number, values in enumerate(rows, 2):
        row = dict(zip(header, values, strict=True))
        if (key := row["key"]) in marks:
            raise ValueError(f"{path}, row {number}, column 'key': {key} is there twice")
        if key in wanted:
            mark = _mark(row["mark"], wanted[key].out_of, f"{path}, row {number}")
            marks[key] = mark, str(row["comment"] or "")

    new = [answer for key, answer in wanted.items() if key not in marks]
    for number, answer in enumerate(sorted(new, key=lambda a: a.question), len(rows) + 2):
        for column, name in enumerate(header, 1):
            cell = sheet.cell(number, column)
            value = getattr(answer, name, None) if name in WIDTHS else None
            if isinstance(value, str):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)
                cell.data_type, cell.quotePrefix = "s", True  # text, even if it starts with =
            else:
                cell.value = value
            cell.alignment = Alignment(wrap_text=True, vertical="top")
        marks[answer.key] = None, ""
    if new:
        draft = path.with_suffix(".part")  # an interrupted save must not cost the marks
        workbook.save(draft)
        draft.replace(path)
    return marks


def _mark(value: object, out_of: float, where: str) -> float | None:
    if value is None or not str(value).strip():
        return None
    try:
        if 0 <= float(str(value)) <= out_of:
            return float(str(value))
    except ValueError:
        pass
    raise ValueError(f"{where}, column 'mark': {value!r} is not a number from 0 to {out_of:g}")


def _new_workbook() -> openpyxl.Workbook:
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "marks", "C2"
    sheet.append(list(WIDTHS))
    for cell in sheet[1]:
        sheet.column_dimensions[cell.column_letter].width = WIDTHS[cell.value]
    return workbook
