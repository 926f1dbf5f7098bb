"""Inspect: its scorers and its logs."""
