"""Write the standard library as C: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path


def entry(path: Path) -> str:
    text = ",".join(str(byte) for byte in path.read_bytes() + b"\0")
    return f'    {{"{path.stem}", (const unsigned char[]){{{text}}}}},\n'


def main(output: str, *paths: str) -> None:
    entries = "".join(entry(Path(path)) for path in paths)
    table = f"const LibraryFile STANDARD_LIBRARY[] = {{\n{entries}    {{0}},\n}};\n"
    Path(output).write_text(f'#include "eval/state.h"\n\n{table}')


if __name__ == "__main__":
    main(*sys.argv[1:])
