"""The one search that every audit runs, whatever an attempt is: a reply, a program, an episode or a script.

An audit describes itself as a `domain.Domain`. `loop.search` draws candidates from its moves
(`schedule`), scores each once within a budget (`cache`, `budget`), has the domain judge them, shrinks and
confirms the hits (`confirm`), and keeps what was seen and what was not (`evidence`). `replay` judges a
saved run's witnesses by the same rule.
"""
