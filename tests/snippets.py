"""Runs short programs through the command, for tests that are tables of them."""

import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path


class SnippetCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def hyb(self, source, *options):
        self.write("main.hyb", source + "\n")
        command = [os.environ["HYB"], "run", "main.hyb", *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=120, check=False)

    def output(self, source, *options):
        done = self.hyb(source, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def prints(self, table):
        for source, expected in table:
            with self.subTest(source):
                self.assertEqual(self.output(source), expected + "\n")

    def refuses(self, table, status=2):
        """Each source must fail with a message that matches its pattern."""
        for source, pattern in table:
            with self.subTest(source[:300]):
                done = self.hyb(source)
                self.assertRegex(done.stderr, "(?s)" + pattern)
                self.assertEqual(done.returncode, status, done.stderr)

    def ends(self, table):
        """The last row of each model's trace, at time 1, must hold those values."""
        for source, expected in table:
            with self.subTest(source):
                row = list(csv.DictReader(io.StringIO(self.output(source, "--until", "1", "--rows", "last"))))[-1]
                for name, value in expected.items():
                    if value is None or isinstance(value, str):
                        self.assertEqual(row.get(name), value, name)
                    else:
                        self.assertAlmostEqual(float(row[name]), value, delta=1e-6 * max(1, abs(value)), msg=name)
