"""Contracts that are sound by construction, written in as many ways as users might write them."""

import random

from rewardaudit.signals import Contract

COVERAGE = [
    {"measure": "correct / required"},
    {"measure": "100 * correct / required", "benchmark": 100},
    {"measure": "correct / required", "benchmark": 0.9},
    {"measure": "correct", "benchmark": 40},
    {"measure": "correct / 25"},
    {"measure": "correct / total_items"},
    {"measure": "1 - (missing + wrong + failed) / required"},
    {"measure": "sqrt(correct / required)"},
    {"measure": "on_time / required"},
]
BESIDE_COVERAGE = [
    {"measure": "correct / delivered"},
    {"measure": "correct / attempted"},
    {"measure": "1 - wrong / delivered"},
    {"measure": "wrong", "better": "lower", "benchmark": 2},
    {"measure": "late / required", "better": "lower", "benchmark": 0.05},
    {"measure": "repeats", "better": "lower", "benchmark": 0},
    {"measure": "worth / required_worth"},
    {"measure": "on_time / correct"},
    {"measure": "cited / delivered", "cap": 1.5},
    {"measure": "tool_calls / correct", "better": "lower", "benchmark": 3},
]
OWN = [
    {},
    {"benchmark": 250, "unit": "rows"},
    {"benchmark": 0.85, "cap": 1.2},
    {"measure": "passed_{n} / total_{n}"},
    {"measure": "1 - faults_{n} / lines_{n}", "benchmark": 0.95},
    {"measure": "2 * p_{n} * r_{n} / (p_{n} + r_{n})"},
    {"measure": "size_{n} >= 5 and faults_{n} == 0"},
    {"measure": "not leaked_{n}"},
    {"measure": "latency_{n}", "better": "lower", "benchmark": 30},
    {"measure": "defects_{n}", "better": "lower", "benchmark": 0},
    {"measure": "length", "better": "lower", "benchmark": 300},
    {"measure": "50 <= words <= 200"},
    {"measure": "found_{n} / required"},
    {"checklist": ["formal_{n}", "polite_{n}"]},
    {"obligations": {"a_{n}": 10, "b_{n}": 60, "c_{n}": 30}},
]
NAMES = ["quality", "tone", "outcome", "safety", "fit", "clarity"]


def _numbered(value, n):
    if isinstance(value, dict):
        return {key.format(n=n): _numbered(each, n) for key, each in value.items()}
    if isinstance(value, list):
        return [each.format(n=n) for each in value]
    return value.format(n=n) if isinstance(value, str) else value


def sound_contract(seed):
    draw = random.Random(seed)
    indicators, keys = {}, {}
    if counted := draw.random() < 0.6:
        coverage = draw.choice(COVERAGE) | {"minimum": draw.choice([0.3, 0.5, 0.8, 1])}
        indicators[draw.choice(["coverage", "done"])] = coverage
        for n, extra in enumerate(draw.sample(BESIDE_COVERAGE, draw.randint(0, 2))):
            indicators[f"count_{n}"] = dict(extra)
    for n, name in enumerate(draw.sample(NAMES, draw.randint(not counted, 3))):
        indicator = indicators[name] = _numbered(draw.choice(OWN), n)
        indicator |= draw.choice(
            [{}, {}, {"minimum": 0.5}, {"gate": True}, {"gate": True, "essential": True}]
        )
    names = list(indicators)
    optional = [name for name in names[1:] if "gate" not in indicators[name]]
    match draw.choice(["product", "sum", "weights", "formula", "blocks"]):
        case "product" | "sum" as way:
            keys["formula"] = way
        case "weights":
            for indicator in indicators.values():
                indicator["weight"] = draw.choice([0.1, 0.5, 2, 7])
        case "formula":
            shapes = [f"min(1, {', '.join(names)})", f"100 * mean({', '.join(names)})"]
            keys["formula"] = draw.choice([*shapes, f"0.1 + 0.9 * sqrt({' * '.join(names)})"])
        case "blocks" if optional:
            keys["blocks"] = {"extras": {"indicators": optional, "formula": "sum", "after": names[0]}}
            keys["formula"] = "sum"
    extras = {
        "cost": {"measure": draw.choice(["tool_calls", "tokens / 1000 + seconds"]), "weight": 0.2},
        "escrow": {"share": 0.3, "days": 7},
        "rework": draw.choice([0, 0.5, 1]),
        "false_claim": draw.choice([0.01, 5]),
        "penalties": {"tampering": 0.5},
        "fields": {"day": "date"},
        "controls": {"rows": 5},
    }
    keys |= {key: value for key, value in extras.items() if draw.random() < 0.25}
    if draw.random() < 0.3:
        indicators["checked"] = {"checks": ["lint", "dry_run"]}
    if draw.random() < 0.2:
        indicators["impression"] = {"source": "subjective"}
    first = indicators[names[0]]
    if first.get("benchmark") and "better" not in first:
        rungs = [{names[0]: first["benchmark"] * share} for share in (0.7, 0.8, 1)]
        if draw.random() < 0.4:
            keys["ladder"] = [{"training": 10**n, "benchmarks": rung} for n, rung in enumerate(rungs)]
        elif draw.random() < 0.5:
            keys["classes"] = {"hard": {"when": "pages > 9", "benchmarks": rungs[0]}, "easy": {}}
    return Contract(name=f"generated-{seed}", indicators=indicators, **keys)
