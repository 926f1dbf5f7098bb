"""Calling the reward under audit."""
