"""hyb beside the best peer, at equal accuracy.

hyb's figure is its whole process. A peer's is its solve alone, but for `first`, where both start from text.
"""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import peers
from .exact import gas_error, sweep_error
from .timing import MODELS, Desk, Failure, Rows, duration, print_row

HEADER = ("workload", "tol", "error", "cold", "warm", "memory", "peer", "its time", "ratio", "goal")


@dataclass
class Workload:
    command: str  # subcommand, model and options
    values: Callable[[Rows], list[float]]
    error: Callable[[list[float]], float]
    peer: peers.Peer
    goal: float  # the peer's time over hyb's
    tuned: bool = True  # it runs at the loosest tolerance that meets the bound
    bound: float = 1e-6


def cells(*names: str, row: int = -1) -> Callable[[Rows], list[float]]:
    return lambda rows: [float(rows[row][name]) for name in names]


def off(value: float) -> Callable[[list[float]], float]:
    return lambda values: abs(values[0] - value)


def pingpong_error(values: list[float]) -> float:
    return abs(values[1] - 99999.6212364) if values[0] == 168070 else math.inf


def gas(side: int, peer: peers.Peer, goal: float) -> Workload:
    names = [f"discs[{i}].{name}[{axis}]" for i in range(side**2) for name in ("p", "p'") for axis in (0, 1)]
    return Workload(f"run gas --set n={side}", cells(*names), gas_error, peer, goal, False)


LORENZ_AT_10 = -4.902687553795527  # by the same scheme in 40 digits
GRID = "--vary e=linspace(0.6,0.95,300) --vary k=linspace(0,0.1,300) --report last(h) --jobs 2"
OM_CSV = "-s=rungekutta -stepSize=1e-3 -stopTime=1e3 -variableFilter=x|y|z"
OM_STIFF = "-s=gbode -gbm=radauIIA5 -gbnls=internal -tolerance=1e-8 -stepSize=3e4 -stopTime=3e5 -variableFilter=x"

WORKLOADS = {
    "first": Workload("run first", cells("h"), off(1.45494220726845e-4), peers.scipy_first(), 50, False),
    "rk4": Workload(
        "run lorenz --until 2e4 --every 10",
        cells("x", row=1), off(LORENZ_AT_10), peers.hand_written("lorenz.c", 2e4), 0.8, False,
    ),
    "csv": Workload(
        "run lorenz --until 1e3 --every 1e-3 --vars x,y,z",
        cells("x", row=10000), off(LORENZ_AT_10), peers.openmodelica("csv", OM_CSV, 10000), 5, False,
    ),
    "pingpong": Workload(
        "run pingpong", cells("bounces", "latest"), pingpong_error, peers.heyoka("pingpong", 1e-4), 2, bound=0.1
    ),
    "spring": Workload("run spring", cells("x"), off(0.972442208133218), peers.heyoka("spring", 1e-13), 2),
    "chain": Workload("run chain --vars x[500]", cells("x[500]"), off(0.991722600805), peers.heyoka("chain", 1e-6), 2),
    "stiff": Workload(
        "run stiff", cells("x"), off(-1.56665613679), peers.openmodelica("stiff", OM_STIFF, -1), 2, bound=2e-6
    ),
    "gas100": gas(10, peers.cvode_gas(10), 20),
    "gas10000": gas(100, peers.hand_written("gas.c", 100), 0.2),
    "sweep": Workload(
        f"sweep sweep {GRID}",
        lambda rows: [float(row["last(h)"]) for row in rows], sweep_error, peers.heyoka("sweep", 1e-6), 2,
    ),
}


def tune(desk: Desk, work: Workload) -> tuple[list[str | Path], str, float]:
    """The arguments that meet the bound, their tolerance, and the error."""
    verb, model, *options = work.command.split()
    for tolerance in [f"1e-{k}" for k in range(4, 17)] if work.tuned else ["default"]:
        arguments: list[str | Path] = [verb, MODELS / f"{model}.hyb", *options]
        arguments += ["--tol", tolerance] if work.tuned else []
        desk.once(*arguments)
        if (error := work.error(work.values(desk.rows()))) <= work.bound:
            return arguments, tolerance, error
    raise Failure(f"the error {error:.2g} is over the bound")


def time_peer(desk: Desk, work: Workload) -> float:
    """NaN if the peer is not installed."""
    if not work.peer.needs.exists():
        return math.nan
    seconds, values = work.peer.measure(Path(tempfile.mkdtemp(dir=desk.folder)))
    if not work.error(values) <= 1.1 * work.bound:  # OpenModelica misses that of `stiff` by 3%
        raise Failure(f"{work.peer.name} is off by {work.error(values):.2g}")
    return seconds


def measure(desk: Desk, name: str) -> bool:
    work = WORKLOADS[name]
    arguments, tolerance, error = tune(desk, work)
    cold, warm, memory = desk.cold(*arguments), desk.warm(*arguments), desk.megabytes(*arguments)
    theirs = time_peer(desk, work)
    ratio = theirs / (cold if name == "first" else warm)
    verdict = "-" if math.isnan(ratio) else f"{ratio:.3g}" + (" (short)" if ratio < work.goal else "")
    times = [duration(cold), duration(warm), f"{memory:.0f} MB", work.peer.name, duration(theirs)]
    print_row(name, tolerance, f"{error:.1g}", *times, verdict, work.goal)
    return not ratio < work.goal
