"""The in-memory driver, the papers' experiments and the benchmarks."""
