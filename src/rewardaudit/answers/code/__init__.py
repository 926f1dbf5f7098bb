"""Python code as an answer: its solution and tests, programs that cheat, and mutants."""

from rewardaudit.answers.code.answer import CodeAnswer, continues_prompt, read_code

__all__ = ["CodeAnswer", "continues_prompt", "read_code"]
