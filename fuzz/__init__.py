"""A fuzzer for subtyping engines. Its interface is the command line: `python -m fuzz --help`."""
