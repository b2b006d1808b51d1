"""What the tests and the benchmarks share: the C API from Python, and the workloads in NumPy."""
