"""Timings of cardenvs and its peers. `python -m benchmarks` runs them all."""
