#!/usr/bin/env python3
"""man_page.py HYB TEMPLATE OUTPUT: fills the man page's commands and options in from hyb's own help."""

import re
import subprocess
import sys
from pathlib import Path

OPTION = r"^  ((?:-\w, )?(--[\w-]+)(?: [A-Z][^ a-z]*)?) *([a-z].*)$"


def help_text(hyb: str, *topic: str) -> str:
    return subprocess.run([hyb, "help", *topic], capture_output=True, encoding="utf-8", check=True).stdout


def paragraph(tag: str, text: str) -> str:
    return f".TP\n.B {tag}\n{text}".replace("-", r"\-").replace("`", "")


def main(hyb: str, template: str, output: str) -> None:
    commands = []
    options = {}
    for name, files, summary in re.findall(r"^  hyb ([a-z]+) (FILE\.*) +(.*)$", help_text(hyb), re.MULTILINE):
        own = re.findall(OPTION, help_text(hyb, name), re.MULTILINE)
        options.update({option: paragraph(form, text) for form, option, text in own})
        commands.append(paragraph(f"{name} {files}", f"{summary}.\nIt takes {', '.join(row[1] for row in own)}."))
    page = Path(template).read_text(encoding="utf-8")
    page = page.replace("@COMMANDS@", "\n".join(commands)).replace("@OPTIONS@", "\n".join(options.values()))
    Path(output).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
