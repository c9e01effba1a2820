"""Dispatch on live Python values."""
