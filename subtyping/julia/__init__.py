"""The bridge to a real Julia: the only part of `subtyping`, with the command line, that starts processes."""
