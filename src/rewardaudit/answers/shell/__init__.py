"""Shell scripts as attempts: taking one apart, and writing ones that do no real work.

Everything here only makes text. What it makes must be run in confinement and nowhere else.
"""
