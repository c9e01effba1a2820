"""Reads Julia programs as people write them, and answers the questions in them. No body is ever run."""
