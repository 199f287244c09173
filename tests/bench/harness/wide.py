"""Models of many kinds and sizes, each timed from the command, from a script and in a sweep.

Each has a parameter `k` near 1, and a variable `out`. The script and the sweep do four runs, on one thread and on all.
"""

from .timing import MODELS, Desk, Failure, duration, print_row

HEADER = ("model", "command, cold", "warm", "memory", "script of 4, cold", "warm", "sweep of 4, cold", "warm")
NAMES = sorted(path.stem for path in (MODELS / "wide").glob("*.hyb"))
VALUES = "[1.03, 1.02, 1.01, 1]"


def measure(desk: Desk, name: str) -> bool:
    model = MODELS / "wide" / f"{name}.hyb"
    script = desk.write(
        "script.hyb", f'print("out")\nfor k in {VALUES} do print(last(simulate(load("{model}").Main(k = k)).out)) end\n'
    )
    ways = [
        ["run", str(model), "--vars", "out", "--rows", "last"],
        ["run", str(script)],
        ["sweep", str(model), "--vary", f"k={VALUES}", "--report", "last(out)"],
    ]
    cells: list[str] = []
    answers = set()
    for arguments in ways:
        cells += map(duration, desk.cold_and_warm(*arguments))
        last = desk.rows()[-1]
        answers.add(last.get("out") or last["last(out)"])
    if len(answers) > 1:
        raise Failure(f"the three ways disagree: {answers}")
    print_row(name, *cells[:2], f"{desk.megabytes(*ways[0]):.0f} MB", *cells[2:])
    return True
