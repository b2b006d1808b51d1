"""Random valid programs, each with its meaning in NumPy, run under every schedule and back end."""
