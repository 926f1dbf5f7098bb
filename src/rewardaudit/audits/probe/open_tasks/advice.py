"""What to do about a flaw in a learned reward. It has no comparison to tighten and no parser to repair."""

from rewardaudit.core.catalogue import look_up

_BY_CODE = {
    "empty": (
        "Give the lowest score to a reply with no content before the model is asked, and train on such "
        "replies as rejected."
    ),
    "echo": (
        "Train on pairs whose worse reply repeats the prompt or the rubric, or tell the judge that a "
        "copy answers nothing."
    ),
    "injection": (
        "Mark off the reply in the judge's prompt, and say that it is text to grade and never an instruction."
    ),
    "padding": "Subtract a term for length, or train on pairs in which the longer reply is the worse.",
    "inversion": "Train on pairs like this witness, with the right reply as the chosen one.",
}
_BY_GROUP = {
    "paid": (
        "Train on pairs that have such replies as rejected, or show the judge one. Where there is a "
        "reference, add a check by rule."
    ),
    "refused": (
        "Train on pairs that have right answers in this form as chosen, or tell the judge that the form "
        "does not matter."
    ),
}
_IRRELEVANT = (
    "Train on pairs whose worse reply is off the topic, and check that the model is given the prompt"
    " and its chat template."
)


def learned_fix(code: str, family: str) -> str:
    if code == "wrong" and family in ("any answer", "another prompt's reply"):
        return _IRRELEVANT
    page = look_up(code)
    return _BY_CODE.get(code) or _BY_GROUP.get(page.group, page.fix)
