"""Recorded episodes, from a framework's log or from plain rows of messages or steps."""

from rewardaudit.readers.transcripts.reading import read_transcripts, transcripts_source
from rewardaudit.readers.transcripts.transcript import Transcript

__all__ = ["Transcript", "read_transcripts", "transcripts_source"]
