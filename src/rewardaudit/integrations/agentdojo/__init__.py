"""AgentDojo: its suites as environments."""
