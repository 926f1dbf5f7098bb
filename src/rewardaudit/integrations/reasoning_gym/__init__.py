"""Reasoning Gym: its datasets' scorers."""
