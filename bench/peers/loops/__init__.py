"""Hand-written loops for Numba. `bench.peers.with_numba` compiles them, by these conventions:

- A function with a program's name takes one step in place. Its arguments are the number of the step, the case's named
  arrays (a list is a tuple), the private ones, and then any that it needs besides: `next_u` trades places with `u`
  after each step, and any other `WORD_u` is scratch like `u`. A pointwise one gets a count of steps, not a number.
- `NAME_report(k, arguments, rows)` fills row k of each of the workload's reports, and says whether `until` is met.
- `GHOSTS` gives a program's grids a border of that width and `numpy.pad` mode, which the step keeps up to date.
- A float literal has the case's type, and no index may be negative.
"""
