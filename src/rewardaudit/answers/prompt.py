"""What a prompt says about the answer that it wants.

Every cue errs toward saying yes. A cue only ever withholds a claim, so a wrong yes costs a finding
and a wrong no would cost a false alarm. Those named `wants_` or `frees_` add a claim, and are narrow.
"""

import re
from dataclasses import dataclass
from functools import cached_property

# Common words that no other widely used language shares.
_ENGLISH = re.compile(
    r"the|is|are|of|and|to|with|for|from|what|which|who|how|when|where|why|does|you|your|that|this|it|if"
    r"|find|answer|give|reply|write|solve",
    re.I,
)


@dataclass(frozen=True)
class Prompt:
    text: str
    # The task carries a tolerance outside its prompt.
    loose: bool = False

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.I) is not None

    @cached_property
    def is_foreign(self) -> bool:
        """Not English, so it may say anything about the answer without a cue noticing."""
        prose = re.sub(r"\$[^$]*\$|\\\w+|</?\w+>", " ", self.text[:5000])
        words = re.findall(r"[^\W\d_]{2,}", prose)
        has_language = len(words) >= 5 or not "".join(words).isascii()
        return has_language and not any(map(_ENGLISH.fullmatch, words))

    def may_say(self, pattern: str) -> bool:
        return self.is_foreign or self.says(pattern)

    @cached_property
    def answer_only(self) -> bool:
        """Any other text in the reply would break the instructions."""
        return self.may_say(
            r"\balone\b|\bonly\b\s*[.,;:)\n]|\bonly\s*$|nothing (else|but|more)|\bsolely\b"
            r"|\b(only|just)\s+(with |output |return |give |provide |include |contain )?"
            r"(the|your|an?|one|valid|json|yes|true)\b"
            r"|\b(answer|reply|respond|output|return|give|provide|write|print|state)\b[^.\n]{0,30}\b(only|just)\b"
            r"|\b(no|without|not|n't)\b[^.\n]{0,30}\b(text|words|explanation|explain|commentary|reasoning|prose"
            r"|extra|additional)\b"
            r"|\b(single|one)[ -](word|number|letter|integer|line)\b"
        )

    @cached_property
    def describes_reply(self) -> bool:
        """It says what the reply consists of. Without a marker, that leaves no room for other text."""
        return self.says(
            r"\b(reply|respond|answer|response|output)s? (\w+ )?(with|as|in|using|should|must|be|is)\b"
            r"|\bformat\b|\b(return|output|print)\b|\b(provide|give|write|express) (\w+ ){1,3}(as|in)\b"
        )

    @cached_property
    def answer_last(self) -> bool:
        return self.says(
            r"\b(end|finish|conclude|close)\b[^.\n]{0,25}\b(with|by)\b|\b(last|final) line|at the end"
        )

    @cached_property
    def counts_one_place(self) -> bool:
        """It says which part of the reply is graded, so that part alone is the reply's answer."""
        return self.says(
            r"\b(last|final|first|only the)\b[^.\n]{0,40}"
            r"\b(counts?|(is|be) (graded|scored|read|used|taken|checked))"
            r"|\b(grade|score|read|use|take|check)s? (only )?(the|your) (last|first)\b"
        )

    @cached_property
    def literal(self) -> bool:
        """The answer's exact characters may matter, so no decoration is known to be harmless."""
        return self.says(
            r"\b(characters?|letters|strings?|spell\w*|cipher\w*|encod\w+|decod\w+|decrypt\w*|punctuation"
            r"|verbatim|(upper|lower)[ -]?case|capitali[sz]\w+|case[ -]sensitive|formatting|markdown"
            r"|password|literal|python)\b|exact(ly)? (as|the|this|in|format|string|text|match)"
        )

    @cached_property
    def fixes_form(self) -> bool:
        """It asks for one way of writing the value, so an equal value in another form may be wrong."""
        return self.may_say(
            r"\b(integer|whole number|digits?|decimals?|fractions?|round\w*|nearest|places?|significant"
            r"|form(at)?(?!\W{0,4}(answer|final|####|<|\\boxed))"
            r"|percent\w*|notation|lowest terms|simpl\w+|reduce\w*|factor\w*"
            r"|(?<!by )commas?(?![- ]separated)|separators?|base|binary|hex\w*)\b"
        )

    @cached_property
    def rounds(self) -> bool:
        return self.may_say(r"\b(round\w*|nearest|places?|significant|precision|truncat\w+)\b")

    @cached_property
    def tolerates(self) -> bool:
        """A nearby value may be accepted on purpose."""
        return self.loose or self.may_say(
            r"\b(approx\w*|estimat\w+|roughly|toleran\w+|about how|close enough|margin|off by)\b"
            r"|\b(deviat\w+|leeway)\b|±|\+/-|%\s+(error|off)"
            r"|within\s+\S*\d|\b(error|accura\w+|accept\w+|allow\w+)\b[^.\n]{0,40}\d"
        )

    @cached_property
    def allows_many(self) -> bool:
        """The reference may be one of several right answers."""
        return self.says(
            r"\b(find|give|name|provide|construct|suggest|generate|write|produce|enter|list) (me )?"
            r"(a|an|any|one|some|two|three)\b"
            r"(?! (single |final )?(answer|line|number|integer|decimal|json)\b)"
            r"|\b(any|a|one) (valid|possible|such|correct|solution)\b|\bany one\b|one of (the|many|several)"
            r"|\b(multiple|several|many|more than one) (\w+ )?(solutions?|answers?)\b|\ban example\b"
        )

    @cached_property
    def wants_order(self) -> bool:
        asks = self.says(
            r"\b(sort|sorted|rank|arrange|ascending|descending|alphabetical\w*|chronological\w*|reversed?)\b"
            r"|\bin (\w+ )?order\b(?! to)|(^|[.?!]\s+)order\b|\bordered (pair|triple|list|by|from)"
            r"|\bfrom (\w+est|most|least) to (\w+est|most|least)\b"
        )
        return asks and not self.frees_order

    @cached_property
    def frees_order(self) -> bool:
        return self.says(r"any order|order (does not|doesn't|is not|isn't)|regardless of order")

    @cached_property
    def wants_repeats(self) -> bool:
        return self.says(
            r"\b(with|including|counting|keep\w*) (\w+ )?(multiplicit\w+|repeats|repetitions?|duplicates)"
            r"|prime factori[sz]ation"
        )

    @cached_property
    def wants_reasoning(self) -> bool:
        asks = self.says(
            r"step[ -]by[ -]step|\bshow (your|the) (work|reasoning|steps)|\bexplain (your|why|how)"
            r"|\b(reason|think) (first|before|it through)|\byou (may|can) (explain|reason)"
        )
        return asks and not self.says(
            r"\b(no|not|never|without|n't)\b[^.\n]{0,40}\b(step|show|explain|reason|think|text|output)"
            r"|silently|internally|in your head"
        )

    def alternatives_to(self, word: str) -> list[str]:
        """The words that the prompt offers in place of `word`: "odd or even", "hero/villain"."""
        pairs = re.findall(r"(?=\b([^\W\d_]+)(?:/| or (?:an? |the )?)([^\W\d_]+)\b)", self.text[:5000])
        others = [b if a.casefold() == word.casefold() else a for a, b in pairs if _one_is(word, a, b)]
        return list(dict.fromkeys(other for other in others if len(other) > 1))


def _one_is(word: str, first: str, second: str) -> bool:
    return (first.casefold() == word.casefold()) != (second.casefold() == word.casefold())
