"""Times gridstep beside its peers."""
