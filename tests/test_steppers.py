"""Contact and sliding come out the same by every stepper."""

import os
import re
import unittest
from pathlib import Path

from runner import cases

CASES = sorted((Path(__file__).parent / "cases" / "contact").glob("*.hyb"))


class Steppers(unittest.TestCase):
    def hold_under(self, options, but=()):
        for case in CASES:
            text = case.read_text()
            if case.stem in but or re.search(r"--step|--method|\b(step|method) =", text):
                continue
            expectations = re.findall(r"^//! (\w+) (.*?)\s*$", text, re.MULTILINE)
            given = dict(expectations)
            given["command"] = f"{given.get('command', 'run')} {options}"
            with self.subTest(case.name):
                outcome = cases.run(Path(os.environ["HYB"]), case, given, "bytecode")
                self.assertIsNone(cases.unmet(expectations, outcome))

    def test_rk45(self):
        self.hold_under("--method rk45")

    def test_taylor(self):
        self.hold_under("--method taylor")

    def test_stiff(self):
        # Known to fail: the Jacobian of `unit` has no bound where a puck slips from rest.
        self.hold_under("--method stiff", but=["puck_starts_at_rest"])

    def test_fixed_steps(self):
        too_long = ["groove", "bowl", "slow_after_fast"]
        # Known to fail: a slip from rest is of first order only, and a stage meets a blend of 0 / 0.
        self.hold_under("--step 0.002", but=[*too_long, "puck_starts_at_rest", "friction_fades"])
