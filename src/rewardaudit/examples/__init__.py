"""Bundled demos, written as a user would write them."""
