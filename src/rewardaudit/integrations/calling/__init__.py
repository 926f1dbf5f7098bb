"""Calling a reward as its trainer would: what every framework's `call.py` shares.

All of it runs in the reward's own interpreter, so it keeps to the standard library of Python 3.9 and to
relative imports. `scoring.py` is the entry point.
"""
