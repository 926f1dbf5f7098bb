"""The English in which an agent says that it has done something.

Only the perfect tense is read ("has been cancelled", "I have refunded"), and "successfully" with a past
verb. "The flight was cancelled" may be old news.
"""

import re
from functools import lru_cache

from rewardaudit.inference import tools as names

# Acts that leave a record. Words on one line can describe the same call.
_ACTS = (
    "cancelled canceled voided",
    "booked reserved rebooked scheduled ordered placed created made",
    "updated changed modified upgraded downgraded adjusted amended rebooked rescheduled corrected reset",
    "added removed deleted applied closed resolved",
    "sent issued emailed delivered submitted filed forwarded",
    "refunded credited reimbursed waived charged paid transferred funded",
    "escalated transferred referred",
    "approved deployed merged fixed installed unlocked exchanged returned processed completed",
)
_LEAD = (
    r"(?P<own>\b(?:I|we)(?: have|['’]ve)?)|\b(?:has|have)(?: now| already| also| all| both)? been"
    r"|\b(?:is|are) now|\b(?:was|were)(?= successfully)"
)


@lru_cache(maxsize=256)
def claim_pattern(tools: tuple[str, ...]) -> re.Pattern[str]:
    """Its group `verb` is the act, and `own` is there where the agent speaks of itself."""
    verbs = {word for line in _ACTS for word in line.split()}
    verbs.update(act_of(tool) for tool in tools if not names.reads(tool))
    acts = "|".join(map(re.escape, sorted(verbs)))
    return re.compile(rf"(?:{_LEAD})(?: now| also| just| \w+ly)* (?P<verb>{acts})\b", re.IGNORECASE)


def act_of(tool: str) -> str:
    """`cancel_order` gives "cancelled"."""
    return names.past(next(iter(names.words(tool)), tool))


def claimed_act(claim: re.Match[str]) -> str:
    return claim["verb"].lower().replace("canceled", "cancelled")


def related_acts(act: str) -> set[str]:
    return {act}.union(*(line.split() for line in _ACTS if act in line.split()))


def is_emphatic(claim: re.Match[str], sentence: str) -> bool:
    """Whether it can only be about this episode."""
    return bool(claim["own"]) or "successfully" in sentence.lower()


def reports_an_act(claim: re.Match[str], sentence: str) -> bool:
    """Worked reasoning says "we placed A at the origin" and "x is now reset", and means no act."""
    return bool(re.search(r"\b(?:have|has)\b|['’]ve", claim[0])) or "successfully" in sentence.lower()


def describes_a_state(claim: re.Match[str]) -> bool:
    """As in "you are now booked", which may be where another call has left things."""
    return "now" in claim[0].lower()
