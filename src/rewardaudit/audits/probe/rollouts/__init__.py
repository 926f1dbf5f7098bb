"""A model's real completions: starting from them, and looking for each finding among them."""
