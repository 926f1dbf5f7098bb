"""The search on tasks whose answer is a program."""
