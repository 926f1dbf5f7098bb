"""Learned rewards and judges: on open tasks, which have no reference, and beside the usual search.

`reading` finds the user's own replies, and `steps` says what is done with them. Nothing here asks whether a
score is "paid". It compares replies within a prompt, with `audits.biases`.
"""
