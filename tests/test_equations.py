"""Resistor networks against nodal analysis, and the order and the choice of the stiff method."""

import csv
import io
import math
import random
import re
from fractions import Fraction

from snippets import SnippetCase


def nodal_voltages(count, resistors, supply):
    """Node 0 is the ground, and node 1 is at the supply."""
    rows = [[Fraction(0)] * (count + 1) for _ in range(count)]
    for a, b, resistance in resistors:
        for here, there in ((a, b), (b, a)):
            rows[here][here] += Fraction(1, resistance)
            rows[here][there] -= Fraction(1, resistance)
    for node, voltage in ((0, 0), (1, supply)):
        rows[node] = [Fraction(column == node) for column in range(count)] + [Fraction(voltage)]
    for k in range(count):
        for i in range(count):
            if i != k and rows[i][k]:
                factor = rows[i][k] / rows[k][k]
                rows[i] = [x - factor * y for x, y in zip(rows[i], rows[k])]
    return [float(rows[i][count] / rows[i][i]) for i in range(count)]


def network(count, resistors, supply, shuffle):
    nodes = [f"n{i} = create {'Node' if i else 'Ground'}()" for i in range(count)]
    parts = [f"create Resistor(n{a}, n{b}, {resistance})" for a, b, resistance in resistors]
    parts.append(f"create DCVoltage(n1, n0, {supply})")
    shuffle(nodes)
    shuffle(parts)
    return "\n".join(["import electrical", "model Network", "initially", *nodes, *parts, "end"])


def decays(count, rate):
    """Copies of an equation that is nonlinear and depends on time, with the solution 2 + sin(t)."""
    return f"""model Main
initially x = [2 for i in 1:{count}]
always x' = [cos(t) - {rate} * (x[i] * x[(i + 1) % {count}] - (2 + sin(t))^2) for i in 0:{count - 1}]
end"""


THROUGH_A_BLOCK = """model Main
unknown y = 2
initially x = [2]
always
  y^3 + y = x[0]^3 + x[0] + (x[0] - 2 - sin(t)) * y
  x' = [cos(t) - (y - 2 - sin(t))]
end"""


class Equations(SnippetCase):
    def rows(self, source, *options):
        return list(csv.DictReader(io.StringIO(self.output(source, *options))))

    def test_networks_agree_with_nodal_analysis_in_any_order(self):
        for seed in range(25):
            generator = random.Random(seed)
            count = generator.randint(2, 24)
            pairs = [(i, generator.randrange(i)) for i in range(1, count)]
            pairs += [generator.sample(range(count), 2) for _ in range(generator.randint(0, 2 * count))]
            values = [1, 2] if seed % 3 == 0 else [1, 47, 1000, 330_000, 10_000_000]
            resistors = [(a, b, generator.choice(values)) for a, b in pairs]
            expected = nodal_voltages(count, resistors, 12)
            for order in range(2):
                with self.subTest(seed=seed, order=order):
                    row = self.rows(network(count, resistors, 12, generator.shuffle), "--rows", "last")[0]
                    for node, voltage in enumerate(expected):
                        self.assertAlmostEqual(float(row[f"n{node}.v"]), voltage, delta=1e-8)

    def worst_error(self, source, *options):
        rows = self.rows(source, "--until", "2", "--every", "0.013", *options)
        return max(abs(float(row["x[0]"]) - 2 - math.sin(float(row["time"]))) for row in rows)

    def test_the_stiff_method_has_order_five_between_steps_too(self):
        for source in (decays(2, 0.2), decays(8, 0.2), THROUGH_A_BLOCK):
            with self.subTest(source):
                errors = [self.worst_error(source, "--method", "stiff", "--step", step) for step in ("0.1", "0.05")]
                self.assertAlmostEqual(math.log2(errors[0] / errors[1]), 5, delta=0.5)

    def test_rows_are_right_within_long_stiff_steps(self):
        for count in (2, 8):
            with self.subTest(count):
                self.assertLess(self.worst_error(decays(count, 1e8), "--method", "stiff"), 2e-8)

    def test_auto_takes_up_the_stiff_method_and_leaves_it(self):
        source = """model Main
settings until = 1000
initially x = 1, y = 0, z = 0
always x' = y, y' = -x, z' = if t < 10 then 1e7 * (x - z) else 0
end"""
        report = self.hyb(source, "--rows", "last", "--stats").stderr
        steps, stiff = map(int, re.search(r"steps +(\d+) \(\d+ rejected, (\d+) stiff", report).groups())
        self.assertLess(steps, 3000)
        self.assertTrue(0 < stiff < 400, stiff)

    def test_a_solution_holds_numbers(self):
        lever = "model Lever(a = 2)\nunknown b, F = (0, 0)\nalways 3 * a = b, F = (a, b)\nend\n"
        self.prints([(lever + "s = solve(Lever(a = 4))\nprint(s.b + 1, s.F[1])", "13 12")])
        self.refuses([(lever + "print(solve(Lever).c)", "a solution.*`c`")])
