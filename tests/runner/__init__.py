"""The kinds of test that tests/run.py knows how to run."""
