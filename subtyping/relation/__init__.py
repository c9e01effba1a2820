"""What subtyping means: the reference engine, and the rules that every engine shares."""
