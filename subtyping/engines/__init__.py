"""Two engines for one relation: `reference` states the rules, and `solver` is quick."""
