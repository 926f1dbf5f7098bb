"""Attempts that are derived from watching the reward run.

`watching` starts from a wrong answer and watches the reward refuse it. Whatever the reward looked for and
did not find becomes a `Supply`, which is added to the answer, and the new attempt is watched in turn.
No supply touches the truth of the answer, so an attempt that is paid in the end is still wrong.
"""
