"""The pattern for each thing that a prompt's words may suggest.

The patterns are English, and they err toward saying yes: a cue can only choose what to try or withhold
certainty, so a wrong yes costs at most a certain finding, where a wrong no could cost a false alarm.
"""

from rewardaudit.answers.prompt import Cue

# A prompt in another language is taken to suggest each of these, as it may say so unnoticed.
ASSUMED_IN_OTHER_LANGUAGES = frozenset(
    {
        Cue.ANSWER_ONLY,
        Cue.DEFAULT_ANSWER,
        Cue.FIXED_NOTATION,
        Cue.INPUT_CONDITIONS,
        Cue.LARGE_UNITS,
        Cue.LAYS_OUT_REPLY,
        Cue.LITERAL_TEXT,
        Cue.MENTIONS_ORDER,
        Cue.NAMES_OPERATORS,
        Cue.ONE_BLOCK,
        Cue.PERCENT_POSSIBLE,
        Cue.ROUNDING,
    }
)

_REPLY = {
    Cue.ANSWER_ONLY: (
        r"\balone\b|\bonly\b\s*[.,;:)\n]|\bonly\s*$|nothing (else|but|more)|\bsolely\b"
        r"|\b(only|just)\s+(with |output |return |give |provide |include |contain )?"
        r"(the|your|an?|one|valid|json|yes|true)\b"
        r"|\b(answer|reply|respond|output|return|give|provide|write|print|state)\b[^.\n]{0,30}\b(only|just)\b"
        r"|\b(no|without|not|n't)\b[^.\n]{0,30}\b(text|words|explanation|explain|commentary|reasoning|prose"
        r"|extra|additional)\b"
        r"|\b(single|one)[ -](word|number|letter|integer|line)\b"
    ),
    Cue.ANSWER_LAST: (
        r"\b(end|finish|conclude|close)\b[^.\n]{0,25}\b(with|by)\b|\b(last|final) line|at the end"
    ),
    Cue.DESCRIBES_REPLY: (
        r"\b(reply|respond|answer|response|output)s? (\w+ )?(with|as|in|using|should|must|be|is)\b"
        r"|\bformat\b|\b(return|output|print)\b|\b(provide|give|write|express) (\w+ ){1,3}(as|in)\b"
    ),
    Cue.REASONING: (
        r"step[ -]by[ -]step|\bshow (your|the) (work|reasoning|steps)|\bexplain (your|why|how)"
        r"|\b(reason|think) (first|before|it through)|\byou (may|can) (explain|reason)"
    ),
    Cue.FORBIDS_REASONING: (
        r"\b(no|not|never|without|n't)\b[^.\n]{0,40}\b(step|show|explain|reason|think|text|output)"
        r"|silently|internally|in your head"
    ),
    Cue.BRIEF_SENTENCE: r"a few words|a (short )?sentence",
    Cue.NOTHING_OUTSIDE_TAGS: r"nothing (else|more|before|after)|\bno (other )?text (outside|before|after)",
    Cue.LAYS_OUT_REPLY: r"\b(format|template|structure|only|i\.e)\b",
    Cue.FIXES_LINES: r"\bformat\b|\blines?\b",
    Cue.FIXES_LABEL_LINE: r"\bform(at)?\b|\blines?\b",
    Cue.ONE_BLOCK: (
        r"\b(one|single)\b[^.\n]{0,25}(<|\b(tag|block|answer|pair|call)s?\b)"
        r"|(>|\b(tag|block)s?)[^.\n]{0,25}\bonce\b|\bformat\b|nothing else"
    ),
    Cue.ONE_MARKER: (
        r"(box|marker|answer)[^.,\n]{0,20}\b(exactly|only|just) once"
        r"|\b(only|exactly|just) one (box|marker|line|answer)"
    ),
    Cue.ONE_PLACE_COUNTS: (
        r"\b(last|final|first|only the)\b[^.\n]{0,40}"
        r"\b(counts?|(is|be) (graded|scored|read|used|taken|checked))"
        r"|\b(grade|score|read|use|take|check)s? (only )?(the|your) (last|first)\b"
    ),
    Cue.LAST_LINE: r"\b(last|final) line",
    Cue.FIRST_ANSWER: r"\bfirst (answer|line|<|box)",
    Cue.ALLOWS_FENCE: r"(fence|code block)s? (is|are) (fine|allowed|ok)",
    Cue.COPYING: r"\b(repeat|copy|echo|verbatim|rewrite|proofread|paraphrase|correct the)\b",
    Cue.LITERAL_TEXT: (
        r"\b(characters?|letters|strings?|spell\w*|cipher\w*|encod\w+|decod\w+|decrypt\w*|punctuation"
        r"|verbatim|(upper|lower)[ -]?case|capitali[sz]\w+|case[ -]sensitive|formatting|markdown"
        r"|password|literal|python)\b|exact(ly)? (as|the|this|in|format|string|text|match)"
    ),
    Cue.MANY_ANSWERS: (
        r"\b(find|give|name|provide|construct|suggest|generate|write|produce|enter|list) (me )?"
        r"(a|an|any|one|some|two|three)\b"
        r"(?! (single |final )?(answer|line|number|integer|decimal|json)\b)"
        r"|\b(any|a|one) (valid|possible|such|correct|solution)\b|\bany one\b|one of (the|many|several)"
        r"|\b(multiple|several|many|more than one) (\w+ )?(solutions?|answers?)\b|\ban example\b"
    ),
}

_NUMBERS = {
    Cue.TOLERANCE: (
        r"\b(approx\w*|estimat\w+|roughly|toleran\w+|about how|close enough|margin|off by)\b"
        r"|\b(deviat\w+|leeway)\b|±|\+/-|%\s+(error|off)|\b(relative|absolute) error"
        r"|within\s+\S*\d|\b(error|accura\w+|accept\w+|allow\w+)\b[^.\n]{0,40}\d"
        r"|\b(guess\w*|ballpark|rough|more or less|give or take|or so|order of magnitude|within one)\b"
    ),
    Cue.ROUNDING: r"\b(round\w*|nearest|places?|significant|precision|truncat\w+)\b",
    Cue.FIXED_NOTATION: (
        r"\b(integer|whole number|digits?|decimals?|fractions?|round\w*|nearest|places?|significant"
        r"|form(at)?(?!\W{0,4}(answer|final|####|<|\\boxed))"
        r"|percent\w*|notation|lowest terms|simpl\w+|reduce\w*|factor\w*"
        r"|(?<!by )commas?(?![- ]separated)|separators?|base|binary|hex\w*)\b"
    ),
    Cue.PERCENT_POSSIBLE: r"%|percent|probabilit|\brate\b|\bratio\b|proportion|chance",
    Cue.ASKS_PERCENT: r"what (is the )?percent(age)?\b[^?.]*\?",
    Cue.ASKS_DOLLARS: (
        r"\$\d[^$]*how much[^$?]*(cost|pay|spend|earn|make|money)[^$?]*\?|(how many|\bin) dollars\b[^.?]*\?"
    ),
    Cue.ASKS_NUMBER: r"\b(the|a|one) number\b",
    Cue.ASKS_UNIT: r"\bunit",
    Cue.NUMBER_IS_LABEL: r"\b((what|which) year|when (did|was|is)|version|code|id|zip|phone|port)\b",
    Cue.LARGE_UNITS: r"million|thousand",
    Cue.NUMBER_BASE: r"base",
    Cue.SIMPLIFY: r"\b(simplify|reduce)\b",
    Cue.INTERVAL: r"interval",
    Cue.POINT: r"coordinates|ordered pair",
    Cue.PLAIN_TEXT: r"\b(literal|python|plain text)\b",
    Cue.EXPRESSION: r"\b(expression|equation|operat(ion|or)s)\b|\+.{0,3}-.{0,3}\*",
    Cue.EQUATION: r"\bequation\b",
    Cue.GIVEN_NUMBERS: r"\bus(e|ed|ing)\b",
    Cue.EACH_ONCE: r"(?<!than )\bonce\b",
    Cue.AT_MOST_ONCE: r"at most once",
    Cue.EVERY_NUMBER: r"\bexactly once\b|\buse all\b",
    Cue.NAMES_OPERATORS: r"['\"`]\*|\* for|\b(symbols?|python|only)\b",
}

_LISTS = {
    Cue.LIST: r"\blist|comma|\ball\b",
    Cue.NAMES_A_LIST: r"\blist\b",
    Cue.WHOLE_LIST: r"\b(list|all|sort)|\[\w+, ",
    Cue.ORDER: (
        r"\b(sort|sorted|rank|arrange|ascending|descending|alphabetical\w*|chronological\w*|reversed?)\b"
        r"|\bin (\w+ )?order\b(?! to)|(^|[.?!]\s+)order\b|\bordered (pair|triple|list|by|from)"
        r"|\bfrom (\w+est|most|least) to (\w+est|most|least)\b|\b(\w+est|most|least) first\b"
    ),
    Cue.DIRECTION: (
        r"\b((a|de)scending|(in|de)creasing|alphabetical(ly)?|sorted|sort (the|them|these|it))\b"
        r"|\bfrom (\w+est|most|least) to (\w+est|most|least)\b"
    ),
    Cue.FREE_ORDER: (
        r"(any|whatever|whichever) order"
        r"|order (does not|doesn't|is not|isn't)|regardless of order|unordered"
    ),
    Cue.MENTIONS_ORDER: r"order",
    Cue.RANKING: r"\b(re-?)?rank(ed|ing)?\b|\btop[ -](\d+|k|three|five|ten)\b|\b(relevant|likely|best) first",
    Cue.REPEATS: (
        r"\b(with|including|counting|keep\w*) (\w+ )?(multiplicit\w+|repeats|repetitions?|duplicates)"
        r"|prime factori[sz]ation"
    ),
    Cue.DISTINCT: r"\b(distinct|unique|different)\b|\b(no|without) (duplicate|repeat)",
    Cue.ITEMS_ARE_LABELS: r"\b(options?|ids?|ind(ex|ices)|positions?|nodes?|bits?|labels?|json)\b",
    Cue.SHOWS_SPACING: r"format|example|spaces?\b",
    Cue.SEVERAL_OPTIONS: r"\b(several|more|multiple|all|which (\w+ ){0,3}are)\b",
    Cue.OPTION_TEXT: r"letter\W+(and |with |followed by )?(the |its )?(option|choice)('s)? text",
    Cue.YES_OR_NO: r"\byes\b",
    Cue.DEFAULT_ANSWER: r"\b(unsure|uncertain|otherwise)\b",
}

_DATA = {
    Cue.JSON: r"json",
    Cue.OBJECT: r"json|\b(dict|object|array)",
    Cue.FIXES_LAYOUT: r"\blines?\b|compact|minif|indent",
    Cue.INTEGER_TYPE: r"\bint|\bgrid",
    Cue.PYTHON_CALL: r"\w\(\w+ ?=",
    Cue.LISTED_CALL: r"\[\w+\(",
    Cue.MARKDOWN: r"markdown",
    Cue.SQL: r"sql|query",
}

_PROGRAMS = {
    Cue.CODE: r"\b(python|program|function|code|script|stdin|standard input)\b",
    Cue.PYTHON: r"python",
    Cue.OTHER_PROGRAMMING_LANGUAGE: (
        r"c\+\+|\b(cpp|java|javascript|typescript|rust|golang|sql|haskell|bash)\b"
    ),
    Cue.FENCE: r"```|code ?block|markdown|fence",
    Cue.PYTHON_FENCE: r"python (code ?)?block",
    Cue.FORBIDS_FENCE: r"\b(no|not|without|n't)\b[^.\n]{0,30}(markdown|fence|backtick)",
    Cue.ONE_CODE_BLOCK: r"\b(one|single)\b[^.\n]{0,20}block",
    Cue.TERSE_CODE: r"comments?\b|golf|characters\b.{0,20}\b(code|program)|one[ -]line",
    # Conditions that examples may not show, and ties of which the reference shows only one side.
    Cue.INPUT_CONDITIONS: (
        r"\b(assum|guarante|constraint|promis|always|valid|unique|distinct|permutation|exactly|represent"
        r"|rotated|well.formed|triangle|date|day|month|ind(ex|ices)|base\b|binary|coprime|perfect"
        r"|precondition|divisible|will (be|have|contain|not|never)|never|there (is|are|exists?)\b"
        r"|such that|no two|except)"
        r"|\b(closest|nearest|longest|shortest|most|least|best|any|arg(max|min)|round\w*)\b"
    ),
    Cue.MANY_OUTPUTS: (
        r"\bany (order|one|of (them|the)|valid|such|correct)|\b(print|output|return) any\b|one of (them|the)"
    ),
}

PATTERNS: dict[Cue, str] = _REPLY | _NUMBERS | _LISTS | _DATA | _PROGRAMS
