"""OpenRLHF: its reward function."""
