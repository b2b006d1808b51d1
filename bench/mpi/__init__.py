"""Times gridstep over MPI against one process and a plain MPI code, and checks a model of the time per step."""
