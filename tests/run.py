#!/usr/bin/env python3
"""Run the tests against a build: all of them, or those in the given files and folders.

  tests/cases/**/*.hyb    cases (see runner/cases.py); a file with no `//!` line is a part of another case
  examples/**/*.hyb       cases too; one with no `//!` line must run without an error
  README.md, docs/*.md    listings (see runner/listings.py)
  tests/test_*.py         unittest files, which find the command in $HYB and the build in $HYB_BUILD
  tests/unit/*.c          GLib test programs, listed in tests/meson.build
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from runner.cases import case_fault
from runner.listings import ROOT, has_listings, page_fault

PROGRAM_TIME_LIMIT_S = 600


@dataclass
class Result:
    count: int = 1
    failed: int = 0
    fault: str | None = None
    seconds: float = 0


def all_tests() -> list[Path]:
    """The longest kinds come first, so that no core waits at the end."""
    cases = [case for case in ROOT.glob("tests/cases/**/*.*") if b"//!" in case.read_bytes()]
    pages = [page for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")] if has_listings(page)]
    kinds = [ROOT.glob("tests/test_*.py"), ROOT.glob("tests/unit/*.c"), pages, ROOT.glob("examples/**/*.hyb"), cases]
    return [test for kind in kinds for test in sorted(kind)]


def run_program(command: list[str | Path], tally: str, failure: str) -> Result:
    """Runs a program that holds many tests; the patterns find their number, and each failure."""
    done = subprocess.run(
        command,
        cwd=ROOT / "tests",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=PROGRAM_TIME_LIMIT_S,
        check=False,
    )
    counted = re.search(tally, done.stdout, re.MULTILINE)
    count = int(counted[1]) if counted else 0
    if done.returncode == 0 and count > 0:
        return Result(count)
    failed = max(1, len(set(re.findall(failure, done.stdout, re.MULTILINE))))
    return Result(max(count, failed), failed, done.stdout[-6000:])


def run_test(build: Path, test: Path) -> Result:
    if test.suffix == ".py":
        return run_program([sys.executable, "-m", "unittest", test.stem], r"^Ran (\d+) test", r"^(?:FAIL|ERROR): (\w+)")
    if test.suffix == ".c":
        return run_program([build / "tests" / f"unit_{test.stem}"], r"^1\.\.(\d+)", r"^not ok (\d+)")
    fault = (page_fault if test.suffix == ".md" else case_fault)(Path(os.environ["HYB"]), test)
    return Result(1, int(fault is not None), fault)


def run_and_report(build: Path, test: Path) -> Result:
    start = time.monotonic()
    try:
        result = run_test(build, test)
    except (subprocess.TimeoutExpired, OSError) as error:
        result = Result(1, 1, str(error))
    result.seconds = time.monotonic() - start
    if result.fault is not None:
        print(f"FAIL {test.relative_to(ROOT)}: {result.fault}", flush=True)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("places", nargs="*", type=Path, default=[ROOT], metavar="PATH")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--slowest", type=int, default=0, metavar="N", help="list the N slowest files")
    options = parser.parse_args()

    # A background job ignores Ctrl-C and would pass that on to hyb, whose answer to it is tested.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    build = options.build.resolve()
    os.environ.update(
        HYB=str(build / "src/cli/hyb"),
        HYB_BUILD=str(build),
        XDG_CACHE_HOME=str(build / "test-cache"),
        XDG_STATE_HOME=str(build / "test-state"),
    )
    tests = [test for test in all_tests() if any(test.is_relative_to(place.resolve()) for place in options.places)]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda test: run_and_report(build, test), tests))

    for test, result in sorted(zip(tests, results), key=lambda pair: -pair[1].seconds)[: options.slowest]:
        print(f"{result.seconds:6.1f} s  {test.relative_to(ROOT)}")
    failed = sum(result.failed for result in results)
    print(f"{sum(result.count for result in results) - failed} passed, {failed} failed")
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
