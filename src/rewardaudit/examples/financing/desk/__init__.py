"""A bank's financing desk: its book, its tasks and its grader. `environment.py` is the way in."""
