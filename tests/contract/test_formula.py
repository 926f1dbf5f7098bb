import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardaudit import InputError
from rewardaudit.signals.formula import parse

VALUES = {"a": 3, "b": 0.5, "zero": 0, "kind": "memo"}
WORDS = "a b zero kind 1 0.5 9e299 'x' + - * / ** ( ) , < == not and or if else min exp log . [ ] lambda : @"
LEAVES = st.sampled_from(["a", "b", "zero", "2.0", "0.25"])
ARITHMETIC = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/<>"), inner)
        | st.builds("max({}, -{})".format, inner, inner)
        | st.builds("({} if {} else {})".format, inner, inner, inner)
    ),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a × b ÷ 2 − 1", -0.25),
        ("mean(a, b, 1)", 1.5),
        ("1 <= a < 3", 0),
        ("kind == 'memo' and not zero", 1),
        ("a\n  ** 2", 9),
        ("(a > 1) == true", 1),
    ],
)
def test_it_reads_formulas_as_people_type_them(text, value):
    assert parse(text)(VALUES) == value
    assert pickle.loads(pickle.dumps(parse(text)))(VALUES) == value


@pytest.mark.parametrize(
    "text",
    ["a / zero", "absent + 1", "9 ** 9 ** 9 ** 9", "kind * 10 ** 10", "(-1) ** b", "log(zero)", "kind"],
)
def test_what_has_no_value_gives_none(text):
    assert parse(text)(VALUES) is None


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "a.__class__",
        "[a for a in b]",
        "(lambda: 1)()",
        "(a := 1)",
        "f'{a}'",
        "min(*a)",
        "min(a)",
        "a ^ 2",
        "a # rest",
        "1e999",
        "a\0",
        "",
        "-" * 1500 + "a",
        "(" * 900 + "a" + ")" * 900,
        "a + " * 10**6,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_all_else_is_refused_with_a_remedy(text):
    with pytest.raises(InputError) as refused:
        parse(text)
    assert refused.value.remedy


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=20))
def test_any_text_is_refused_or_gives_a_finite_number(text):
    try:
        value = parse(text)(VALUES)
    except InputError:
        return
    assert value is None or math.isfinite(value)


@given(ARITHMETIC)
def test_it_agrees_with_python(text):
    try:
        expected = eval(text, {}, VALUES)
    except ZeroDivisionError:
        expected = None
    assert parse(text)(VALUES) == expected
