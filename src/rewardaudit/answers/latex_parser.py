"""Reading the LaTeX of final answers into SymPy. What it does not know, it refuses."""

import re
from typing import Any

import sympy

_TOKEN = re.compile(r"\\[A-Za-z]+|\d+(?:\.\d+)?|\.\d+|\S")
_IDLE = re.compile(
    r"\\left(?![a-z])|\\right(?![a-z])|\\displaystyle|(?<!\\)\\[,;:! ]|\\\$|\$|\^\s*\{?\\circ\}?"
)
_CONSTANTS = {"\\pi": sympy.pi, "e": sympy.E, "i": sympy.I, "\\infty": sympy.oo}
_FUNCTIONS = {
    f"\\{name}": getattr(sympy, name) for name in ["sin", "cos", "tan", "cot", "sec", "csc", "exp", "ln"]
}
_GREEK = {
    f"\\{name}"
    for name in ["alpha", "beta", "gamma", "delta", "theta", "lambda", "mu", "sigma", "phi", "omega"]
}
_FRACTIONS = ("\\frac", "\\dfrac", "\\tfrac")
_MAX_LENGTH = 300
_MAX_EXPONENT = 2100


class LatexSyntaxError(ValueError):
    pass


def tidy(text: str) -> str:
    """The same maths without spacing commands, dollar signs and thousands separators."""
    text = re.sub(r"(?<=\d)(,\\!\s*|\{,\})(?=\d{3})", "", text)
    return re.sub(r"\\mathrm\{([a-z])\}", r" \1", _IDLE.sub("", text)).strip()


def parse(text: str) -> Any:
    """The expression that `text` is, or None."""
    if len(text) > _MAX_LENGTH or re.search(r"(?<![\\A-Za-z])[A-Za-z]{4}", text):
        return None
    reader = _Reader(_TOKEN.findall(tidy(text).replace("**", "^")))
    try:
        value = reader.sum()
    except (LatexSyntaxError, RecursionError, ArithmeticError):
        return None
    return None if reader.tokens or value.has(sympy.nan, sympy.zoo) else value


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens

    def peek(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        if not self.tokens or (wanted and self.tokens[0] not in wanted):
            raise LatexSyntaxError
        return self.tokens.pop(0)

    def sum(self) -> Any:
        value = self.product()
        while self.peek() in ("+", "-"):
            value += self.product()
        return value

    def product(self) -> Any:
        value = self.signed()
        while (token := self.peek()) not in ("", "+", "-", ")", "}", "]"):
            if token in ("*", "\\cdot", "\\times"):
                self.take()
                value *= self.signed()
            elif token in ("/", "\\div"):
                self.take()
                value /= self.signed()
            elif token[0].isdigit():
                raise LatexSyntaxError
            else:
                value *= self.power()
        return value

    def signed(self) -> Any:
        if self.peek() in ("+", "-"):
            return -self.signed() if self.take() == "-" else self.signed()
        return self.power()

    def power(self) -> Any:
        base = self.atom()
        if self.peek() != "^":
            return base
        self.take()
        exponent = self.argument()
        if exponent.is_number and not (abs(exponent) < _MAX_EXPONENT and len(str(base)) < 40):
            raise LatexSyntaxError
        return base**exponent

    def argument(self) -> Any:
        """A group, or one character as in `\\frac12`."""
        if self.peek().isdigit() and len(self.peek()) > 1:
            self.tokens[:1] = [self.peek()[0], self.peek()[1:]]
        return sympy.Integer(self.take()) if self.peek().isdigit() else self.atom()

    def atom(self) -> Any:
        token = self.take()
        if token in ("(", "{"):
            value = self.sum()
            self.take(")" if token == "(" else "}")
            return value
        if token[-1].isdigit() and token.isascii():
            value = sympy.Rational(token)
            if token.isdigit() and self.peek() in _FRACTIONS:
                # 2\frac{1}{2} is a mixed number.
                part = self.atom()
                return value + part if part.is_Rational else value * part
            return value
        if token in _FRACTIONS:
            return self.argument() / self.argument()
        if token == "\\sqrt":
            return self.root()
        if token in _FUNCTIONS:
            return _FUNCTIONS[token](self.atom() if self.peek() == "(" else self.product())
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if token in _GREEK or token.isalpha():
            return sympy.Symbol(token)
        raise LatexSyntaxError

    def root(self) -> Any:
        if self.peek() != "[":
            return sympy.sqrt(self.argument())
        self.take()
        degree = self.sum()
        self.take("]")
        return sympy.real_root(self.argument(), degree)
