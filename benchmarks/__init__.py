"""Benchmarks against other tools. `make bench` runs them all; docs/performance.md has the results."""
