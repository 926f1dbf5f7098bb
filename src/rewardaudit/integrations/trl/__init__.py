"""TRL: its reward functions and its log of completions."""
