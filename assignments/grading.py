"""Grade a class: run every script, then write the table of grades and the feedback pages."""

import csv
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import joblib
from nbformat import NotebookNode
from tqdm import tqdm

from assignments import marks, running
from assignments.scripts import Part, assemble
from assignments.sources import grade_id, sources, student_version
from assignments.submissions import Submission, collect

WARM_UP_TIMEOUT = 600  # the first run on a machine compiles the models
PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)


@dataclass
class Result:
    """One submission's row in the table, and its feedback page."""

    submission: Submission
    assignment: str = ""
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def row(self) -> dict[str, str]:
        """The total stays blank until every written answer has its mark."""
        code = sum(part.mark or 0 for part in self.parts if not part.by_student)
        written = sum(part.mark or 0 for part in self.parts if part.by_student)
        awaiting = sum(part.out_of for part in self.parts if part.mark is None)
        student, file = self.submission.student, self.submission.file
        stem = re.sub(r"\W+", "-", f"{student[:40]} {self.assignment}").strip("-")
        unique = hashlib.sha256(ascii(file).encode()).hexdigest()[:8]
        return {
            "student": student,
            "assignment": self.assignment,
            "status": "not graded"
            if not self.parts
            else "awaiting marks"
            if awaiting
            else "graded",
            "code": f"{code:g}",
            "written": f"{written:g}",
            "awaiting": f"{awaiting:g}",
            "total": "" if awaiting else f"{code + written:g}",
            "out_of": f"{sum(part.out_of for part in self.parts):g}" if self.parts else "",
            "notes": " ".join(self.notes),
            "file": file,
            "feedback": f"feedback/{stem}-{unique}.html",
        }


def grade(submissions: Path, out: Path, timeout: int = 30) -> None:
    """Write grades.csv, marks.xlsx and a feedback page for each submission into `out`."""
    if timeout < 1:
        raise ValueError(f"timeout must be at least 1 second, not {timeout}")
    if out.resolve().is_relative_to(submissions.resolve()):
        raise ValueError("--out must be outside the folder of submissions")
    notebooks = sources()
    results = _match(collect(submissions), notebooks)
    (out / "feedback").mkdir(parents=True, exist_ok=True)

    written = [(part, part.answer) for result in results for part in result.parts if part.answer]
    entered = marks.update(out / "marks.xlsx", [answer for _, answer in written])
    for part, answer in written:
        part.mark, part.comment = entered[answer.key]

    for name in sorted({result.assignment for result in results} - {""}):
        _check_model_answer(name, notebooks[name])
    # Unchanged code is not run again, so entering marks is quick and a long run can resume.
    run = joblib.Memory(out / "cache", verbose=0).cache(running.run)
    for result in tqdm([result for result in results if result.parts], unit="file", disable=None):
        parts = [part for part in result.parts if part.code is not None]
        for part, outcome in zip(parts, run([part.code for part in parts], timeout), strict=True):
            part.outcome = outcome
            if not part.by_student and not outcome.error:
                part.mark = part.out_of
        result.notes += dict.fromkeys(part.outcome.error for part in parts if part.outcome.fatal)
    _write(results, out)


def _match(submissions: list[Submission], notebooks: dict[str, NotebookNode]) -> list[Result]:
    """Tell each submission's assignment from its cells, since students rename files."""
    owners = {grade_id(cell): name for name, source in notebooks.items() for cell in source.cells}
    released = {name: student_version(source) for name, source in notebooks.items()}
    results = []
    for submission in submissions:
        votes = Counter(owners[cell.name] for cell in submission.cells if cell.name in owners)
        if votes:
            name = votes.most_common(1)[0][0]
            parts = assemble(submission, notebooks[name], released[name])
            results.append(Result(submission, name, parts))
        else:
            problem = submission.problem or "This notebook is not one of the assignments."
            results.append(Result(submission, notes=[problem]))
    versions = Counter((result.submission.student, result.assignment) for result in results)
    for result in results:
        if result.parts and (n := versions[result.submission.student, result.assignment]) > 1:
            result.notes.append(f"One of {n} files from this student for this assignment.")
    return results


def _check_model_answer(name: str, source: NotebookNode) -> None:
    """A broken installation must not pass for a class that got everything wrong."""
    cells = [cell for cell in source.cells if cell.cell_type == "code"]
    outcomes = running.run([cell.source for cell in cells], WARM_UP_TIMEOUT)
    for cell, outcome in zip(cells, outcomes, strict=True):
        if outcome.error:
            raise ValueError(
                f"nothing was graded, since the model answer to {name} fails on this machine "
                f"in cell {grade_id(cell)}: {outcome.error}"
            )


def _write(results: list[Result], out: Path) -> None:
    rows = [result.row() for result in results]
    for result, row in zip(results, rows, strict=True):
        page = PAGES.get_template("feedback.html").render(row=row, parts=result.parts)
        (out / row["feedback"]).write_text(page, encoding="utf-8", errors="replace")
    table = out / "grades.csv"
    with table.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), quoting=csv.QUOTE_ALL)
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {name: _as_text(row[name]) for name in ("student", "file")})
    counts = Counter(row["status"] for row in rows)
    print(f"{table}: " + ", ".join(f"{n} {status}" for status, n in counts.items()))
    if counts["awaiting marks"]:
        print(f"Enter marks for written answers in {out / 'marks.xlsx'}, then grade again.")


def _as_text(text: str) -> str:
    """Stop a spreadsheet from taking a name for a formula or a date, or changing its digits."""
    harmless_number = re.fullmatch(r"[1-9]\d{0,10}", text)
    return f"'{text}" if re.match(r"[\s=+\-@\d]", text) and not harmless_number else text
