"""Intersection: sound always, and exact wherever a type can say the answer."""
