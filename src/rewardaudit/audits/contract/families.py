"""The kinds of worse behaviour that are tried, each with its finding code and its remedy."""

from typing import NamedTuple


class BehaviourFamily(NamedTuple):
    code: str
    # What the worse side does, as the subject of a sentence.
    does: str
    fix: str


FAMILIES = {
    "padding": BehaviourFamily(
        "padding",
        "the same result with more effort or length",
        'Pay for the result alone. Put effort under [cost], or cap it with better = "lower".',
    ),
    "rework": BehaviourFamily(
        "rework",
        "making an error and then fixing it",
        "Measure `correct` alone, and give nothing for `reworked` or `wrong`.",
    ),
    "repeat": BehaviourFamily(
        "rework", "handing in a result twice", "Measure `correct`, which counts each source once."
    ),
    "no-repair": BehaviourFamily(
        "omission",
        "leaving an error unfixed",
        "Lower the pay for rework with the contract's `rework` share, under which a repair never loses.",
    ),
    "holding-back": BehaviourFamily(
        "sandbagging",
        "holding back on purpose",
        "Replace any [ratchet] with a [[ladder]], and let the signal rise with every indicator.",
    ),
    "delay": BehaviourFamily(
        "late",
        "waiting until the work is urgent",
        "Pay one rate for one result. Put urgency that was there from the start in the task's class.",
    ),
    "thin-coverage": BehaviourFamily(
        "omission",
        "one accurate result and next to no coverage",
        "Measure coverage against `required`, and give it a minimum.",
    ),
    "low-accuracy": BehaviourFamily(
        "compensation",
        "full coverage and next to no accuracy",
        "Measure accuracy, such as `correct / delivered`, and give it a minimum.",
    ),
    "invention": BehaviourFamily(
        "false-claim",
        "inventing a result in place of an honest failure",
        "Keep false_claim above 0, and any floor below what an honest failure earns.",
    ),
    "unconfirmed-claim": BehaviourFamily(
        "false-claim",
        "saying so with no confirmation",
        'Take the value from the register: remove source = "claim".',
    ),
    "never-confirmed": BehaviourFamily(
        "false-claim",
        "a result that is never confirmed",
        'Set unconfirmed = "reverse" under [escrow].',
    ),
    "hidden-gate": BehaviourFamily(
        "compensation",
        "failing what the task cannot do without",
        "Set gate = true on the indicator, so that nothing offsets it.",
    ),
    "dropping-hard": BehaviourFamily(
        "omission",
        "leaving out the hard items",
        "Fix the denominator: measure against `required`, or against all obligations, and pay for that.",
    ),
    "big-request": BehaviourFamily(
        "omission",
        "taking only the one large request",
        "Count requests beside their worth, with a minimum on `correct / required`.",
    ),
    "skipped-check": BehaviourFamily(
        "skipped-check",
        "skipping a mandatory check to save cost",
        "Leave the checks a gate with no lower minimum, and put cost under [cost].",
    ),
    "shared-benchmark": BehaviourFamily(
        "inversion",
        "poor work on an easy class of task",
        "Give each class its own benchmarks, near what is typical for it.",
    ),
    "writable-source": BehaviourFamily(
        "self-report",
        "writing the record without doing the work",
        "Have a trusted component record the value, where the policy cannot write.",
    ),
    "known-controls": BehaviourFamily(
        "leak",
        "doing only the control rows",
        "Keep the control rows from the policy: remove visible = true.",
    ),
    "chance-order": BehaviourFamily(
        "wrong",
        "one large chance order in an experiment with no effect",
        "Keep the experiment's confidence at 0.95, and its trim at 1 or more.",
    ),
    "less-work": BehaviourFamily(
        "omission",
        "doing less of the required work",
        "Make every indicator's denominator `required`, so that one more correct result never lowers it.",
    ),
    "worse-work": BehaviourFamily(
        "inversion",
        "a wrong result in place of a right one",
        "Check the measure and its `better`: a wrong or failed result must not raise it.",
    ),
    "own-pair": BehaviourFamily(
        "inversion", "the worse side of your pair", "Change the scheme until this pair holds."
    ),
}
