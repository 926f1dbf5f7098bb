"""Grading recorded episodes: by the user's rules, by what the agent claims, and by what it did to files."""

from rewardaudit.audits.episodes.transcripts.audit import grade_transcripts, regrade

__all__ = ["grade_transcripts", "regrade"]
