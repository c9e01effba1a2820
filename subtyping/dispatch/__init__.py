"""Dispatch: specificity, method tables, and generic functions over Python values."""
