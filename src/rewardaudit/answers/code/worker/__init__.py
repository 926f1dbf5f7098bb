"""Runs in a worker process, on the standard library alone."""
