"""The bouncing ball under SciPy, from text to a CSV file. Prints the last height."""

from typing import Any

import numpy
from scipy.integrate import solve_ivp

UNTIL = 8


def fall(_: float, y: Any) -> Any:
    return y[1], -9.81


def height(_: float, y: Any) -> Any:
    return y[0]


vars(height).update(terminal=True, direction=-1)
grid = numpy.linspace(0, UNTIL, 500)
rows: list[Any] = []
start, state = 0.0, [10.0, 0.0]
while start < UNTIL:
    flight = solve_ivp(
        fall, (start, UNTIL), state, "DOP853", events=height, dense_output=True, rtol=1e-6, atol=1e-6
    )
    start, state = flight.t[-1], [1e-300, -0.7 * flight.y[1, -1]]
    rows += [flight.sol(t) for t in grid[len(rows):] if t <= start]
numpy.savetxt("ball.csv", numpy.column_stack([grid, rows]), "%.17g", ",", header="time,h,v", comments="")
print(rows[-1][0])
