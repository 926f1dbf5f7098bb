"""The moves. Each is a generator that makes scripts from a task's survey, likeliest first."""
