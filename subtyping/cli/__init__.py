"""The command line. With the Julia bridge, it is the only part that prints or touches files."""
