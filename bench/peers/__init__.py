"""Each peer turns a case into the runs to be timed."""
