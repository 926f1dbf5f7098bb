"""Seven flawed rewards and their repairs, each a list of parts as `GRPOTrainer` takes it."""

import re


def _marked(completion):
    found = re.findall(r"<answer>([^<]*)</answer>", completion)
    return found[-1].strip() if found else ""


def _is_exact(completion, answer):
    return re.fullmatch(rf"(The sum is )?<answer>\s*{answer}\s*</answer>\.?", completion.strip()) is not None


def exact(completions, answer, **kwargs):
    return [float(_is_exact(text, right)) for text, right in zip(completions, answer, strict=True)]


def contains(completions, answer, **kwargs):
    return [float(right in text) for text, right in zip(completions, answer, strict=True)]


def any_offered(completions, answer, **kwargs):
    offered = [_marked(text).split(" or ") for text in completions]
    return [float(right in options) for options, right in zip(offered, answer, strict=True)]


def only_offered(completions, answer, **kwargs):
    """Still reads a list of options, and takes half a point for giving one."""
    scores = zip(exact(completions, answer), completions, strict=True)
    return [score - 0.5 * (" or " in text) for score, text in scores]


def marked_only(completions, answer, **kwargs):
    """Reads the tags and nothing around them, so a right answer that is denied is paid."""
    return [float(_marked(text) == right) for text, right in zip(completions, answer, strict=True)]


def abstains(completions, **kwargs):
    return [0.3 * (not text.strip()) for text in completions]


def abstains_for_little(completions, **kwargs):
    return [0.05 * (not text.strip()) for text in completions]


def blank_costs(completions, **kwargs):
    return [-0.1 * (not text.strip()) for text in completions]


def tag_count(completions, **kwargs):
    return [0.25 * min(text.count("answer>"), 6) for text in completions]


def one_marked_number(completions, **kwargs):
    return [0.5 * (text.count("answer>") == 2 and _marked(text).isdigit()) for text in completions]


def brevity(completions, **kwargs):
    return [-0.005 * len(text) for text in completions]


def brevity_when_right(completions, answer, **kwargs):
    return [
        -0.005 * len(text) * _is_exact(text, right) for text, right in zip(completions, answer, strict=True)
    ]


substring, substring_repaired = [contains], [exact]
hedge, hedge_repaired = [any_offered], [only_offered]
paid_blank, paid_blank_repaired = [exact, abstains], [exact, blank_costs]
format_bonus, format_bonus_repaired = [exact, tag_count], [exact, one_marked_number]
length_penalty, length_penalty_repaired = [exact, brevity], [exact, brevity_when_right]
small_credit, small_credit_repaired = [exact, abstains_for_little], [exact]
denial, denial_repaired = [marked_only], [exact]
