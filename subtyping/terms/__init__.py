"""Terms: immutable, interned types, with no logic beyond construction and substitution."""
