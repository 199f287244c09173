"""Reads the trace of a bouncing ball with pandas, and finds the share of speed that each bounce keeps.

    hyb run ../bouncing_ball.hyb | python3 read_trace.py
"""

import sys

import pandas

# Without `round_trip`, pandas may change the last digit of a number.
trace = pandas.read_csv(sys.stdin, float_precision="round_trip")

# An event has two rows with one time: before it, and after it.
speed = trace.groupby("time")["h'"].agg(["first", "last", "size"])
bounces = speed[speed["size"] > 1].head(3)
for time, before, after in zip(bounces.index, bounces["first"], bounces["last"]):
    print(f"t = {time:.4f}: keeps {-after / before:.3f}")
