"""The peers: each is built and run in a folder, and gives its seconds and the values to check.

$PEERS names a folder with the conda-forge environments `om`, `hey` and `sundials`; see docs/performance.md.
"""

import csv
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .timing import BENCH, Command, elapsed, median_of

SOURCES = BENCH / "peers"
HOME = Path(os.environ.get("PEERS", "~/peers")).expanduser().resolve()
NATIVE = ["-O3", "-march=native", "-o", "program"]

Result = tuple[float, list[float]]


@dataclass
class Peer:
    name: str
    needs: Path  # it is installed if this exists
    measure: Callable[[Path], Result]


def printed(folder: Path) -> list[float]:
    return [float(word) for word in (folder / "out.csv").read_text().split()]


def compiled(name: str, needs: Path, build: Command, argument: float) -> Peer:
    """A program that times its own solve."""

    def measure(folder: Path) -> Result:
        subprocess.run(build, cwd=folder, check=True)

        def sample() -> float:
            elapsed(["./program", str(argument)], folder, folder)
            return printed(folder)[0]

        return median_of(iter(sample, None)), printed(folder)[1:]

    return Peer(name, needs, measure)


def linking(prefix: Path, *libraries: str) -> list[str]:
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *(f"-l{name}" for name in libraries)]


def hand_written(source: str, argument: float) -> Peer:
    return compiled("hand-written C", SOURCES, ["cc", *NATIVE, "-fno-math-errno", SOURCES / source, "-lm"], argument)


def cvode_gas(side: int) -> Peer:
    libraries = linking(HOME / "sundials", "sundials_cvode", "sundials_core", "m")
    return compiled("CVODE", HOME / "sundials", ["cc", *NATIVE, SOURCES / "cvode_gas.c", *libraries], side)


def heyoka(work: str, tolerance: float) -> Peer:
    compiler = HOME / "hey/bin/x86_64-conda-linux-gnu-g++"
    options = ["-std=c++23", "-w", "-fopenmp", f"-DWORK_{work}", *NATIVE]
    libraries = linking(HOME / "hey", "heyoka", "fmt", "mp++", "mpfr", "gmp")
    return compiled("heyoka", compiler, [compiler, *options, SOURCES / "heyoka.cpp", *libraries], tolerance)


def scipy_first() -> Peer:
    """Timed as a whole process, as hyb is."""
    command: Command = [HOME / "hey/bin/python", SOURCES / "scipy_first.py"]

    def measure(folder: Path) -> Result:
        return median_of(iter(lambda: elapsed(command, folder, folder), None)), printed(folder)

    return Peer("SciPy", HOME / "hey/bin/python", measure)


def openmodelica(model: str, options: str, row: int) -> Peer:
    """The time is that of its simulation executable, and the value is x in that row."""

    def measure(folder: Path) -> Result:
        script = f'loadFile("{SOURCES}/models.mo"); buildModel({model}, fileNamePrefix="program");'
        (folder / "build.mos").write_text(script)
        tools = {"PATH": f"{HOME}/om/bin:{os.environ['PATH']}", "MAKEFLAGS": "OMC_CFLAGS_OPTIMIZATION=-O2"}
        subprocess.run(["omc", "build.mos"], cwd=folder, env=os.environ | tools, capture_output=True, check=True)
        command: Command = ["./program", *options.split(), "-noEventEmit", "-outputFormat=csv", "-r=result.csv"]
        seconds = median_of(iter(lambda: elapsed(command, folder, folder), None))
        lines = (folder / "result.csv").read_text().splitlines()
        return seconds, [float(next(csv.DictReader([lines[0], lines[1:][row]]))["x"])]

    return Peer("OpenModelica", HOME / "om/bin/omc", measure)
