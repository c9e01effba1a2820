"""A tuple of unions against a union of tuples."""
