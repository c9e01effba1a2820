"""The intersection of any two types: gather alternatives under constraints, then rebuild each as a type."""
