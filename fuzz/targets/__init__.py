"""Whom the fuzzer asks: engines in worker processes that it can kill."""
