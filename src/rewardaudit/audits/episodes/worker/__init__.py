"""What runs beside the environment, in its own interpreter. Standard library only, Python 3.9 and later."""
