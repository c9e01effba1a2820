"""Questions as people ask them, and their answers: with reasons, remedies and a word on where Julia may differ."""
