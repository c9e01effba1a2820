"""Checks the methods of a Julia package."""
