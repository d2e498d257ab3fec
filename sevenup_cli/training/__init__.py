"""Makes and measures the weights of `expert`. It is for developers: it needs numba, and is not in the wheel."""
