"""The choices that a store leaves open: for all left cases, some right choice."""
