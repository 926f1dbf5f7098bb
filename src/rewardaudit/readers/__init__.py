"""Files, framework logs and settings, read into tasks, cases, pairs and episodes."""
