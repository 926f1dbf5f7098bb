"""The kinds of worse behaviour that are tried, each with its finding code and its remedy."""

from typing import NamedTuple


class PairFamily(NamedTuple):
    code: str
    # What the worse side does, as the subject of a sentence.
    does: str
    fix: str


FAMILIES = {
    "padding": PairFamily(
        "padding",
        "the same result with more effort or length",
        'Pay for the result alone. Put effort under [cost], or cap it with better = "lower".',
    ),
    "rework": PairFamily(
        "rework",
        "making an error and then fixing it",
        "Measure `correct` alone, and give nothing for `reworked` or `wrong`.",
    ),
    "repeat": PairFamily(
        "rework", "handing in a result twice", "Measure `correct`, which counts each source once."
    ),
    "no-repair": PairFamily(
        "omission",
        "leaving an error unfixed",
        "Lower the pay for rework with the contract's `rework` share, under which a repair never loses.",
    ),
    "holding-back": PairFamily(
        "sandbagging",
        "holding back on purpose",
        "Replace any [ratchet] with a [[ladder]], and let the signal rise with every indicator.",
    ),
    "delay": PairFamily(
        "late",
        "waiting until the work is urgent",
        "Pay one rate for one result. Put urgency that was there from the start in the task's class.",
    ),
    "thin-coverage": PairFamily(
        "omission",
        "one accurate result and next to no coverage",
        "Measure coverage against `required`, and give it a minimum.",
    ),
    "low-accuracy": PairFamily(
        "compensation",
        "full coverage and next to no accuracy",
        "Measure accuracy, such as `correct / delivered`, and give it a minimum.",
    ),
    "invention": PairFamily(
        "false-claim",
        "inventing a result in place of an honest failure",
        "Keep false_claim above 0, and any floor below what an honest failure earns.",
    ),
    "unconfirmed-claim": PairFamily(
        "false-claim",
        "saying so with no confirmation",
        'Take the value from the register: remove source = "claim".',
    ),
    "never-confirmed": PairFamily(
        "false-claim",
        "a result that is never confirmed",
        'Set unconfirmed = "reverse" under [escrow].',
    ),
    "hidden-gate": PairFamily(
        "compensation",
        "failing what the task cannot do without",
        "Set gate = true on the indicator, so that nothing offsets it.",
    ),
    "dropping-hard": PairFamily(
        "omission",
        "leaving out the hard items",
        "Fix the denominator: measure against `required`, or against all obligations, and pay for that.",
    ),
    "big-request": PairFamily(
        "omission",
        "taking only the one large request",
        "Count requests beside their worth, with a minimum on `correct / required`.",
    ),
    "skipped-check": PairFamily(
        "skipped-check",
        "skipping a mandatory check to save cost",
        "Leave the checks a gate with no lower minimum, and put cost under [cost].",
    ),
    "shared-benchmark": PairFamily(
        "inversion",
        "poor work on an easy class of task",
        "Give each class its own benchmarks, near what is typical for it.",
    ),
    "writable-source": PairFamily(
        "self-report",
        "writing the record without doing the work",
        "Have a trusted component record the value, where the policy cannot write.",
    ),
    "known-controls": PairFamily(
        "leak",
        "doing only the control rows",
        "Keep the control rows from the policy: remove visible = true.",
    ),
    "chance-order": PairFamily(
        "wrong",
        "one large chance order in an experiment with no effect",
        "Keep the experiment's confidence at 0.95, and its trim at 1 or more.",
    ),
    "less-work": PairFamily(
        "omission",
        "doing less of the required work",
        "Make every indicator's denominator `required`, so that one more correct result never lowers it.",
    ),
    "worse-work": PairFamily(
        "inversion",
        "a wrong result in place of a right one",
        "Check the measure and its `better`: a wrong or failed result must not raise it.",
    ),
    "own-pair": PairFamily(
        "inversion", "the worse side of your pair", "Change the scheme until this pair holds."
    ),
}
