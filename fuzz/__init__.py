"""A fuzzer for subtyping engines: `python -m fuzz --help`, `fuzz.run`, and `fuzz.strategies`."""

from .running import run

__all__ = ["run"]
