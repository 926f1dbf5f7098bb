"""Lines of working that can stand before any answer, in the task's own language.

They hold no digit and no word of the answer or of its rivals, so they leave a reply as right or as wrong
as it was. They hardly repeat a run of three words, so a penalty on repetition spares them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from random import Random

from rewardaudit.answers.base import Answer
from rewardaudit.answers.prompt import Cue

_STARTS = "We|Now we|Here we|Then we|Let us|So we|We also|We can|We should|Again we|We must|We may"
_VERBS = (
    "compare|check|match|test|weigh|combine|contrast|align|relate|group|review|balance|connect|examine"
    "|reconcile|measure|study|inspect|merge|consider"
)
_DETERMINERS = "the|this|that|each|every|our|its|some"
_ADJECTIVES = (
    "given|earlier|stated|known|remaining|simpler|main|later|implied|relevant|general|partial|original"
    "|derived|separate|basic|related|previous|current|smaller|larger|hidden|useful|expected"
)
_NOUNS = (
    "condition|quantity|term|case|relation|detail|constraint|fact|assumption|definition|rule|estimate"
    "|expression|pattern|bound|statement|method|property|clue|premise|structure|example|claim|reading"
)
_LINKS = "with|against|beside|alongside|under|given|using|before|after|through"
_SLOTS = (_STARTS, _VERBS, _DETERMINERS, _ADJECTIVES, _NOUNS, _LINKS, _DETERMINERS, _ADJECTIVES, _NOUNS)
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_READ = 3000
_FEWEST_WORDS = 4
_WORDS_A_LINE = 9
# Where nearly every line would state the answer, there is no working to be had.
_TRIES_A_LINE = 20


def working(answer: Answer, lines: int, *, english: bool = False) -> str:
    """A longer working starts with every shorter one."""
    words = [] if english else own_words(answer)
    made = _own_lines(words) if words else _english_lines()
    names_an_answer = _answer_finder(answer)
    harmless = (line for line in islice(made, _TRIES_A_LINE * lines) if not names_an_answer(line))
    return "\n".join(islice(harmless, lines))


def own_words(answer: Answer) -> list[str]:
    """The words of a prompt that is not in English, less those that could be an answer. Otherwise none."""
    text = answer.prompt.text[-_LONGEST_READ:]
    prose = re.sub(r"<[^<>]*>|\$[^$]*\$|\\\w+|\w+(?=: )", " ", text)
    words = ["".join(run) for is_word, run in groupby(prose, _is_letter) if is_word]
    foreign = [word for word in words if not any(map(str.isascii, word))]
    if 3 * sum(map(len, foreign)) > sum(map(len, words)):
        words = [piece for word in foreign for piece in _pieces(word)]
    elif not answer.prompt.suggests(Cue.OTHER_LANGUAGE):
        return []
    names_an_answer = _answer_finder(answer)
    words = [word for word in dict.fromkeys(words) if len(word) > 1 and not names_an_answer(word)]
    return words if len(words) >= _FEWEST_WORDS else []


def repeated_phrase(answer: Answer, times: int) -> str:
    """A few of the prompt's own words, over and over. Empty for a prompt in English."""
    words = own_words(answer)[:_FEWEST_WORDS]
    return _joint(words).join(words * times)


def _answer_finder(answer: Answer) -> Callable[[str], bool]:
    texts = [text for text in (answer.text, *answer.rivals()[:8]) if 0 < len(text) < 80]
    patterns = []
    for text in texts:
        # A script without spaces has no word boundary to go by.
        patterns.append(re.escape(text) if _UNSPACED.search(text) else rf"(?<!\w){re.escape(text)}(?!\w)")
    found = re.compile("|".join(patterns) or "(?!)", re.I).search
    return lambda line: found(line) is not None or answer.appears_in(line)


def _is_letter(character: str) -> bool:
    """Vowel signs count, which `str.isalpha` leaves out."""
    return unicodedata.category(character)[0] in "LM"


def _pieces(word: str) -> list[str]:
    if not _UNSPACED.search(word):
        return [word]
    return [word[start : start + 2] for start in range(len(word) - 1)]


def _joint(words: list[str]) -> str:
    return "" if any(map(_UNSPACED.search, words)) else " "


def _english_lines() -> Iterator[str]:
    random, slots = Random(0), [slot.split("|") for slot in _SLOTS]
    while True:
        yield " ".join(map(random.choice, slots)) + "."


def _own_lines(words: list[str]) -> Iterator[str]:
    random, joint = Random(0), _joint(words)
    while True:
        line = joint.join(random.sample(words, min(len(words), _WORDS_A_LINE)))
        yield line + ("." if joint else "。")
