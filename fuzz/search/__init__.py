"""How the fuzzer looks: strategies, oracles, shrinking and the campaign."""
