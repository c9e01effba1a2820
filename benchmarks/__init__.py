"""Measurements beside peers in the same run. docs/performance.md gives the method and the figures."""
