"""How labels are spelled: that an attempt is right or wrong, and which of two answers wins."""

from rewardaudit.inference.column_names import plain

# With the words that Excel writes for true and false in German, French, Spanish and a few more.
RIGHT = (
    "true t yes y correct right pass passed ok success good ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar"
)
WRONG = "false f no n incorrect wrong fail failed failure bad ✗ ✘ ❌ falsch faux falso onwaar"
UNKNOWN = frozenset(
    {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "unknown", "unlabelled", "unlabeled", "?", "-"}
)
LABELS = dict.fromkeys(RIGHT.split(), True) | dict.fromkeys(WRONG.split(), False) | {"not correct": False}

# Around the side in a label such as "model_a is much better".
FILLER = frozenset(
    plain(
        "is the better best slightly much clearly significantly strongly somewhat win wins winner preferred "
        "prefer response model output answer completion assistant option summary candidate"
    ).split("_")
)
SIDE_WORDS = {"a": "a", "first": "a", "left": "a", "b": "b", "second": "b", "right": "b"}
TIE_WORDS = frozenset({"tie", "tied", "draw", "equal", "equally", "same", "both", "bothbad", "neither"})
NOT_GIVEN = frozenset({"nan", "n/a", "#n/a", "na", "<na>", "null", "?", "unknown", "skip", "skipped"})
