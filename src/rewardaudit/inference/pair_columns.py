"""The usual names of the columns in a file of preference pairs, the likeliest first."""

import re

from rewardaudit.inference import column_names

_STEMS = ("response", "completion", "output", "answer", "text", "conversation", "summary", "candidate")
_WINNERS = (("chosen", "rejected"), ("better", "worse"), ("preferred", "dispreferred"), ("good", "bad"))
RANKED = (
    *_WINNERS,
    ("preferred_output", "non_preferred_output"),
    *((f"{good}_{stem}", f"{bad}_{stem}") for good, bad in _WINNERS for stem in (*_STEMS, "messages")),
    *((f"{stem}_chosen", f"{stem}_rejected") for stem in _STEMS),
    ("preferred", "rejected"),
    ("accepted", "rejected"),
    ("positive", "negative"),
    ("winner", "loser"),
    ("response_j", "response_k"),
)
SIDES = (
    *(
        (f"{stem}{joint}{first}", f"{stem}{joint}{second}")
        for first, second in ("ab", "01", "12")
        for stem in (*_STEMS, "option", "reply", "generation", "human_ref")
        for joint in ("_", "")
    ),
    ("a", "b"),
    ("left", "right"),
)
PROMPT = ("input.messages", "conversations", *column_names.PROMPT, "conversation", "context", "history")
LABEL = (
    *("label", "preference", "winner", "preferred", "choice", "better", "chosen", "overall_preference"),
    *("better_response_id", "human_label", "human_preference", "labels", "votes", "annotations"),
)
ANNOTATOR = re.compile(r"(annotator|annotation|rater|label|vote|judge|worker|preference)_?\d+")
# One column for each outcome, holding 1 where it happened.
OUTCOMES = ("winner_model_a", "winner_model_b", "winner_tie")
FAMILY = (
    *("error_family", *column_names.CATEGORY, *column_names.FAMILY),
    *("source", "dataset", "dataset_name", "prompt_source", "origin"),
    *("error_category", "perturbation", "task_category", "task_type", "task", "type"),
)

# Several replies to one prompt, each with a rating.
CANDIDATES = (*column_names.COMPLETION, "answers", "replies", "reply", "answer", "text")
CANDIDATE_TEXT = ("response", "completion", "answer", "text", "content", "output", "reply")
RANK = ("rank", "ranks")
# People's ratings come before a model's scores.
RATING = (
    *("rating", "ratings", "overall_score", "overall", "helpfulness", "quality", *RANK),
    *("label", "labels", "correct", "is_correct", *column_names.SCORE),
)
