"""The parts of `make bench`. tests/benchmark.py runs them."""
