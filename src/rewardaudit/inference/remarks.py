"""The sentences of a prompt that stand beside its problem, and whether we can read them.

No list holds every way to say "a near value will do". So the test is turned around: a remark counts as
read only if all its words are among the few with which prompts lay out a reply. Any other remark may
change what the task allows, and so withholds certainty.
"""

import re

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")
_OPTION = re.compile(r"\(?[A-Za-z][).:]")
_MARKER = re.compile(r"\"[^\"\n]*\"|(?<!\w)'[^'\n]*'|`[^`\n]*`|<[^<>\n]*>|\\\w+(\{[^{}]*\})?|\$\w+")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LONGEST_READ = 5000
_LAYOUT_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a after alone an and answer answers are as assistant at be before begin below between block box
        boxed briefly by calculate call carefully choice choose comma commas compute conclude correct e each
        end enclosed exact exactly explain explanation false final finally find finish first following for
        form format g give helpful here i in inside into is it its json just last let letter like line list
        marker math maths must name next no now number numeric numerical of on one only option or out output
        own phrase place please problem provide put question quotes reason reasoning reply respond response
        result return s say sentence separated short should show single solution solve state step steps tag
        tags task that the then think thinking this through to tool tools true use using value where with
        within without word words work working wrap write yes you your
        """,
    )
)
# "Only" in other languages: a short remark with it says how to reply, and allows nothing.
_ONLY = re.compile(
    r"\b(alleen|enkel|nur|s[oó]lo|solamente|[uú]nicamente|seulement|uniquement|apenas|somente|soltanto|tylko"
    r"|endast|bara|kun|vain|sadece|yalnızca|hanya|pouze|только|лише)\b|只|仅|のみ|だけ",
    re.I,
)
# "What is" and "calculate". Any other word beside a sum may be the one that asks for an estimate.
_ASKING = re.compile(
    r"what|evaluate|equals?|does|much|how|tell|me|sum|expression|simplify|determine|arithmetic"
    r"|was|ist|wie|viel|wieviel|ergibt|berechnen?|rechne|wat|hoeveel|bereken|combien|font|fait|vaut|calcul[aei]z?"
    r"|cu[aá]nto|es|son|quanto|é|fa|calcola|ile|oblicz|vad|är|beräkna|сколько|будет|вычисли(те)?"
    r"|等于(多少|几)|是多少|请?计算|は|はいくつですか|を計算してください|を計算せよ"
)
_RESTRICTS = re.compile(r"\b(no|not|nothing|never|none|without|avoid|stop|omit|must|plain|bare)\b|n't", re.I)


def split_prompt(text: str) -> tuple[str, list[str]]:
    """The problem, and the remarks before and after it."""
    sentences = [part.strip() for part in _SENTENCE_END.split(text[-_LONGEST_READ:]) if part.strip()]
    questions = [place for place, part in enumerate(sentences) if part.endswith(("?", "？"))]
    numbered = [place for place, part in enumerate(sentences) if re.search(r"\d", part)]
    sums = [place for place in numbered if re.search(r"\d ?[-+*/×÷^] ?[\d(]|\$.*\$", sentences[place])]
    last = (questions[-1:] or sums[:1] or numbered[:1] or [0])[0]
    # A story leads up to its question from its first number on. A sum needs no story.
    first = last
    if last not in sums and numbered:
        first = min(last, numbered[0])
    elif last not in sums:
        first = 0
    remarks = sentences[:first] + sentences[last + 1 :]
    return " ".join(sentences[first : last + 1]), remarks


def unread_remarks(text: str, reference: str) -> list[str]:
    """The remarks with a word that is neither about layout nor taken from the problem or its answer."""
    problem, remarks = split_prompt(text)
    own_words = set(_WORD.findall(f"{problem} {reference[:_LONGEST_READ]}".lower()))
    known = _LAYOUT_WORDS | {word for word in own_words if not word.isdecimal()}
    unread = []
    follows_label = False
    for remark in remarks:
        is_option = follows_label or _OPTION.match(remark)
        follows_label = bool(_OPTION.fullmatch(remark))
        if not is_option and not known.issuperset(_WORD.findall(_MARKER.sub(" ", remark).lower())):
            unread.append(remark)
    return unread


def only_asks_for_the_value(words: str) -> bool:
    """Whether these words, which stand around a sum, ask for its value and for nothing looser."""
    found = _WORD.findall(words.lower())
    return all(word in _LAYOUT_WORDS or _ASKING.fullmatch(word) for word in found)


def only_asks_for_the_answer(remark: str) -> bool:
    """As "Antwoord alleen met het getal" does."""
    is_short = len(remark) <= 45 and not re.search(r"[\d,;，]", remark)
    return is_short and _ONLY.search(remark) is not None


def may_restrict(remark: str) -> bool:
    return _RESTRICTS.search(remark) is not None
