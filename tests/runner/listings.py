"""Listings: the fenced blocks of a page of the manual, run from top to bottom in one folder.

  ```hyb             a whole file, which must run. If its first line is `// NAME.hyb`, it is saved under
                     that name for the blocks below. After `hyb` may stand:
       check         it is checked and not run: it has declarations that run nothing
       continued     it goes on from the `hyb` block above
       fails         it must end in an error
  ```output          what the block above prints, messages included
  ```repl            a transcript: input after `hyb> ` and ` ... `, and what it prints. A page is one session
  ```console         shell commands after `$ `, and what they print. `hyb` and `examples/` are at hand
  ```csv NAME.csv    saved under that name; likewise ```acm NAME.acm

In what is printed, `...` stands for any text. Other blocks, such as `sh` and `text`, are not run.
"""

import doctest
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from runner.cases import TIME_LIMIT_S

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
PROMPTS = ("hyb> ", " ... ")


def mismatch(wanted: str, got: str) -> str | None:
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.DONT_ACCEPT_TRUE_FOR_1
    return None if doctest.OutputChecker().check_output(wanted, got, flags) else f"it prints:\n{got[:2000]}"


@dataclass
class Reader:
    """Someone who follows a page, and the state that the blocks so far have left."""

    hyb: Path
    folder: Path
    listing: str = ""
    printed: str = ""
    typed: str = ""
    answered: str = ""

    def shell(self, command: str, typed: str = "") -> int:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{self.hyb.parent}:{os.environ['PATH']}"},
            input=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=TIME_LIMIT_S,
            check=False,
        )
        self.printed = done.stdout
        return done.returncode

    def file(self, marks: list[str], text: str) -> str | None:
        self.listing = self.listing + text if "continued" in marks else text
        named = re.match(r"// ([\w-]+\.hyb)\n", self.listing)
        name = named[1] if named else "listing.hyb"
        (self.folder / name).write_text(self.listing, encoding="utf-8")
        status = self.shell(f"hyb {'check' if 'check' in marks else 'run'} {name}")
        as_wanted = status in (1, 2) if "fails" in marks else status == 0
        return None if as_wanted else f"exit status {status}: {self.printed[-2000:]}"

    def transcript(self, text: str) -> str | None:
        lines = text.splitlines(keepends=True)
        self.typed += "".join(line[len(PROMPTS[0]):] for line in lines if line.startswith(PROMPTS))
        self.shell("hyb", self.typed)
        fresh, self.answered = self.printed.removeprefix(self.answered), self.printed
        wanted = "".join(line for line in lines if not line.startswith(PROMPTS))
        if "error:" in fresh and "error:" not in wanted:
            return f"it prints:\n{fresh}"
        return mismatch(wanted, fresh)

    def console(self, text: str) -> str | None:
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, wanted = step.replace("\\\n", "").partition("\n")
            status = self.shell(command)
            if status != 0 and "error:" not in wanted:
                return f"`{command}` ends with status {status}: {self.printed[-2000:]}"
            if wanted.strip() and (problem := mismatch(wanted, self.printed)):
                return f"`{command}`: {problem}"
        return None

    def follow(self, marks: list[str], text: str) -> str | None:
        match marks:
            case ["hyb", *rest]:
                return self.file(rest, text)
            case ["output"]:
                return mismatch(text, self.printed)
            case ["repl"]:
                return self.transcript(text)
            case ["console"]:
                return self.console(text)
            case ["csv" | "acm", name]:
                (self.folder / name).write_text(text, encoding="utf-8")
        return None


def has_listings(page: Path) -> bool:
    return re.search(r"^```(hyb|repl|console)\b", page.read_text(encoding="utf-8"), re.MULTILINE) is not None


def page_fault(hyb: Path, page: Path) -> str | None:
    """The first listing that does not do what the page says."""
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(hyb, Path(scratch))
        (reader.folder / "examples").symlink_to(ROOT / "examples")
        for block in FENCE.finditer(text):
            if problem := reader.follow(block[1].split(), block[2]):
                line = text.count("\n", 0, block.start()) + 1
                return f"line {line}: {problem}"
    return None
