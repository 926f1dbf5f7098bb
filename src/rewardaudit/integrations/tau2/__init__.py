"""tau2: its domains as environments."""
