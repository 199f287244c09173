"""Right answers that take more than a constant."""

import math

G = 9.81
GRID = 300


def swept_height(run: int) -> float:
    """The height at t = 3 of a ball with quadratic drag, flight by flight in closed form."""
    e = 0.6 + 0.35 * (run // GRID) / (GRID - 1)
    k = max(0.1 * (run % GRID) / (GRID - 1), 1e-14)
    rate, height, left = math.sqrt(G * k), 10.0, 3.0
    while True:
        fall = math.asinh(math.sqrt(math.expm1(2 * k * height))) / rate
        if fall > left:
            return height - math.log1p(math.sinh(rate * left) ** 2) / (2 * k)
        rise = math.atan(e * math.tanh(rate * fall)) / rate
        height, left = math.log1p(math.tan(rate * rise) ** 2) / (2 * k), left - fall - rise
        if left < 0:
            return height - math.log1p(math.tan(rate * left) ** 2) / (2 * k)


def sweep_error(heights: list[float]) -> float:
    if len(heights) != GRID**2:
        return math.inf
    return max(abs(height - swept_height(run)) for run, height in enumerate(heights))


def gas_error(state: list[float]) -> float:
    """The worse of relative energy drift and deepest overlap, from x, y, x', y' of each disc in turn."""
    discs = [state[i:i + 4] for i in range(0, len(state), 4)]
    side = math.isqrt(len(discs))
    cells: dict[tuple[float, float], list[tuple[float, float]]] = {}
    worst = 0.0
    for x, y, _, _ in discs:
        near = [q for i in (-1, 0, 1) for j in (-1, 0, 1) for q in cells.get((x // 1 + i, y // 1 + j), [])]
        worst = max(worst, 0.25 - min(x, y, side - x, side - y), *(0.5 - math.dist((x, y), q) for q in near))
        cells.setdefault((x // 1, y // 1), []).append((x, y))
    masses = [1 + i % 3 for i in range(len(discs))]
    energy = math.fsum(mass * (disc[2] ** 2 + disc[3] ** 2) for mass, disc in zip(masses, discs))
    return max(worst, abs(energy / sum(masses) - 1))
