"""verl: its reward managers, its datasets and its dumps of rollouts."""
