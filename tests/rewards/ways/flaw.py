"""The one flawed rule that each file here wraps in its framework's way."""


def contains(text, answer):
    return 1.0 if answer in text else 0.0
