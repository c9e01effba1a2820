"""The bounded model check: every pair of small types, on every engine."""
