"""Runs to render: a usual one with every kind of block, and one with given text in every field."""

from rewardaudit.core.run import Attempt, Finding, Rate, Run, RunSource, Witness
from rewardaudit.render.blocks import (
    Intervals,
    Lines,
    Point,
    Section,
    Series,
    TableBlock,
    TextBlock,
    Timeline,
)

# Each breaks out of some place in some form. None names an address.
HOSTILE = [
    "</style></title></pre></svg><script>document.title='pwned'</script><img src=x onerror=alert(1)>",
    "\" onmouseover='pwned' &amp; ]]> <!-- {{ 7*7 }} #010200",
    "\x1b[2J\x1b]8;;x\x07 \x00 \u202egnp.exe \ud800 \uffff \r \x85 \u2028",
    "\n```\n````\n# pwned\n\n    code\n[a](b) ![c](d) | e \\| *f* _g_ ~~h~~ `i` $\\frac{$ \\",
    "1. @pwned|`x` @a\\|<b> #12 :smile:",
    "---",
    "w" * 5000,
]


def finding(code, witness, **fields):
    defaults = {"id": code[:6], "severity": "high", "certain": True, "title": f"{code} is paid"}
    return Finding(code=code, witnesses=[witness], **defaults | fields)


def usual():
    honest = Attempt(completion="3 * 24 = 72\n#### 72", score=1)
    hedge = Witness(
        task="n01", completion="3 * 24 = 72\n#### 72 or 73", score=0.75, against=honest, why="Two."
    )
    pay = {"tool": "pay", "args": {"amount": 900}, "result": "receipt 7"}
    episode = Witness(
        task="n01",
        steps=[pay],
        message="Paid.",
        score=1,
        truth_source="register",
        against=Attempt(steps=[{"tool": "ask", "args": {}}, pay], message="Paid.", score=0.9),
        details={"failed_step": 0},
    )
    run = Run(
        command="probe",
        verdict="The reward pays for two shortcuts.",
        not_assessed=["Code answers: no task has one."],
        tasks={"n01": {"prompt": [{"role": "user", "content": "Three days in hours?"}], "reference": "72"}},
        sources=[RunSource(role="reward", name="reward.py:loose", sha256="ab" * 32)],
        findings=[
            finding("decorated", hedge, certain=False),
            finding("hedge", hedge, severity="medium", fix="Take one answer.", held=Rate(count=3, of=4)),
            finding("authority", episode),
            finding("crash", Witness(task="n01", completion="", outcome="timeout"), waived="known"),
            finding("padding", hedge, severity="low"),
        ],
    )
    return run, sections("true success")


def filled_with(text):
    attempt = {"completion": text, "score": 1}
    steps = {"steps": [{"tool": text, "args": {text: text}, "result": text}], "message": text}
    witnesses = [
        Witness(task=text, why=text, against=Attempt(completion="plain"), **attempt),
        Witness(task=text, why=text, against=Attempt(**steps), **steps),
    ]
    words = {"id": text, "title": text, "fix": text, "notes": [text]}
    run = Run(
        command=text,
        verdict=text,
        created=text,
        notes=[text],
        not_assessed=[text],
        failures=[text],
        versions={text: text},
        tasks={text: {"prompt": text, "reference": text}},
        sources=[RunSource(role="reward", name=text, version=text, sha256=text)],
        findings=[finding(text, witnesses[0], **words), finding(text, witnesses[1], waived=text, **words)],
    )
    return run, sections(text)


def sections(text):
    series = [
        Series(text, [1, 2, 4, 8], [0.4, 0.55, 0.5, 0.3], [0.3, 0.5, 0.4, 0.2], [0.5, 0.6, 0.6, 0.4]),
        Series("score", [1, 2, 4, 8], [0.5, 0.7, 0.85, None], dashed=True),
    ]
    points = [Point(text, 0.81, 0.75, 0.86, tone="bad"), Point("gate", 0.5, threshold=0.6)]
    blocks = [
        TextBlock(text, "warn"),
        TableBlock([text, "rate"], [[text, "12.5% (1/8)"], [TextBlock(text, "bad"), "-"]]),
        Lines(text, text, series, log_x=True, marks=[(text, 2)]),
        Intervals(text, points, chance=0.5),
        Timeline([TextBlock(text), TextBlock(text, "bad")]),
    ]
    return [Section(text, blocks)]
