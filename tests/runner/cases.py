"""Cases: models and scripts whose `//!` lines say what must come out.

  //! command sweep --vary e=0:1       the subcommand and its options (default: run)
  //! at 2.5 h = 1.25 +- 1e-9          the last row at that time; `end` is the final row
  //! at 2.5 mode = "fly"              a cell's text
  //! row 3 e = 0.5                    a row by its index, from 0
  //! value x = 2                      a line of `hyb solve`
  //! all h >= -1e-9                   every row (also <=)
  //! rows 11                          how many rows
  //! event rest 8.09 +- 1e-5          the log has such an event
  //! events when 3                    how many of that kind
  //! exit 2                           the exit status (default: 0)
  //! stdout REGEX, stderr REGEX       the text holds a match

Without `+-`, a number must agree to 1e-6 of its size, or of 1 where it is smaller.
A case that runs is run on both tiers, and must give the same bytes on each.
"""

import csv
import io
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT_S = 60
REFUSED = 2
Row = dict[str, str]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    rows: list[Row]
    events: list[Row]


def table(text: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(text, newline="")))


def malformed(rows: list[Row]) -> str | None:
    if any(None in row or None in row.values() for row in rows):
        return "a row's length differs from the header's"
    times = [float(row["time"]) for row in rows if "time" in row]
    return None if times == sorted(times) else "time runs backwards"


def own_words(stderr: str, case: Path) -> str:
    """The messages without the case's path and quoted lines, which must not satisfy a pattern."""
    text = stderr.replace(str(case), "FILE").replace(case.name, "FILE")
    source = {line.strip() for line in case.read_text(encoding="utf-8-sig").splitlines()} - {""}
    lines = text.splitlines()
    return "\n".join(line for line in lines if re.sub(r"^\s*(\d+\s*\|)?", "", line).strip() not in source)


def agrees(cell: str, wanted: str) -> bool:
    if wanted.startswith('"'):
        return cell == wanted.strip('"')
    number, _, slack = wanted.partition("+-")
    bound = float(slack) if slack else 1e-6 * max(1.0, abs(float(number)))
    return abs(float(cell) - float(number)) <= bound


def row_at(rows: list[Row], when: str) -> Row:
    if when == "end":
        return rows[-1]
    near = 1e-12 * abs(float(when))
    return [row for row in rows if abs(float(row["time"]) - float(when)) <= near][-1]


def judge(word: str, rest: str, got: Outcome) -> tuple[bool, object]:
    """Whether one expectation holds, and what was seen."""
    if word in ("at", "row"):
        where, name, _, wanted = rest.split(maxsplit=3)
        row = row_at(got.rows, where) if word == "at" else got.rows[int(where)]
        return agrees(row[name], wanted), row[name]
    if word == "value":
        name, _, wanted = rest.split(maxsplit=2)
        cell = {row["name"]: row["value"] for row in got.rows}[name]
        return agrees(cell, wanted), cell
    if word == "all":
        name, side, bound = rest.split()
        sign = {">=": 1, "<=": -1}[side]
        values = [sign * float(row[name]) for row in got.rows if row[name]]
        worst = sign * min(values)
        return all(value >= sign * float(bound) for value in values), worst
    if word == "rows":
        return len(got.rows) == int(rest), len(got.rows)
    if word in ("event", "events"):
        kind, wanted = rest.split(maxsplit=1)
        times = [row["time"] for row in got.events if row["kind"] == kind]
        if word == "events":
            return len(times) == int(wanted), len(times)
        return any(agrees(time, wanted) for time in times), times[:4]
    text = {"stdout": got.stdout, "stderr": got.stderr}[word]
    return re.search(rest, text, re.MULTILINE) is not None, text[:120]


def run(hyb: Path, case: Path, given: dict[str, str], tier: str) -> Outcome:
    verb, *options = shlex.split(given.get("command", "run"))
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "events.csv")
        if "event" in given or "events" in given:
            options += ["--events", str(log)]
        done = subprocess.run(
            [hyb, verb, case, *options],
            cwd=scratch,
            env=os.environ | {"HYB_TIER": tier},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIME_LIMIT_S,
            check=False,
        )
        events = table(log.read_text(encoding="utf-8")) if log.exists() else []
    stdout, stderr = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
    return Outcome(done.returncode, stdout, own_words(stderr, case), table(stdout), events)


def unmet(expectations: list[tuple[str, str]], got: Outcome) -> str | None:
    if got.status != int(dict(expectations).get("exit", 0)) or re.search("Sanitizer|runtime error:", got.stderr):
        return f"exit status {got.status}: {got.stderr.strip()[:2000]}"
    if got.stdout.startswith("time,") and (problem := malformed(got.rows)):
        return problem
    for word, rest in expectations:
        if word in ("command", "exit"):
            continue
        try:
            holds, seen = judge(word, rest, got)
        except (LookupError, ValueError, TypeError) as error:
            holds, seen = False, f"no such row, column or number ({error!r})"
        if not holds:
            return f"wanted `{word} {rest}`, got {seen!r}"
    return None


def case_fault(hyb: Path, case: Path) -> str | None:
    """The first expectation of a case that does not hold."""
    text = case.read_text(encoding="utf-8-sig")
    expectations = re.findall(r"^//! (\w+) (.*?)\s*$", text, re.MULTILINE)
    if len(expectations) != text.count("//!"):
        return "a malformed //! line"
    given = dict(expectations)
    first = run(hyb, case, given, "bytecode")
    if problem := unmet(expectations, first):
        return problem
    if first.status == REFUSED or given.get("command", "").startswith(("check", "show")):
        return None
    second = run(hyb, case, given, "native")
    if (second.status, second.stdout, second.events) != (first.status, first.stdout, first.events):
        return f"the native tier's output differs from the bytecode's. {second.stderr.strip()[:2000]}"
    return unmet(expectations, second)
