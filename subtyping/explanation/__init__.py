"""Answers that explain themselves: values, the failing rule, and checked examples."""
