"""Julia's syntax for types and declarations, and the universes in which names have a meaning."""
