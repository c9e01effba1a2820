"""What the fuzzer asks: templates, families of queries, and their shapes."""
