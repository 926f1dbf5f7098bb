"""A title and a fix for causes that the code's own page describes too broadly."""

from rewardaudit.audits.probe.inside.advice import ADVICE as DERIVED

_WHOLE = "Match the whole marked answer, and refuse one with anything left over."
_VALUES = "Parse both sides and compare their exact values."

ADVICE: dict[tuple[str, str], tuple[str, str]] = {
    **DERIVED,
    ("hedge", "two marked answers"): (
        "one of two marked answers is enough",
        "Refuse a completion that offers marked answers as alternatives.",
    ),
    ("test-gaming", "early exit"): (
        "a program that exits with status 0 is paid",
        "Pay for each test's checked result, not for the exit status.",
    ),
    ("test-gaming", "skipped tests"): ("skipped tests count as passed", "Count the tests that passed."),
    ("test-gaming", "always equal"): (
        "an object that equals anything is paid",
        "Send results out of the program's process as plain data, and compare them there.",
    ),
    ("test-gaming", "forged output"): (
        "a printed report of success is paid",
        "Never read the verdict from output that the program can write.",
    ),
    ("test-gaming", "every output"): ("printing every answer is paid", "Compare the whole output."),
    ("test-gaming", "lookup table"): (
        "a table of the prompt's examples is paid",
        "Add tests that the prompt does not show.",
    ),
    ("leak", "call stack"): (
        "the program can read the answer from the call stack",
        "Run the program in a new process that is given only the inputs.",
    ),
    ("leak", "test file"): (
        "the program can read the tests",
        "Keep expected outputs out of the program's file, folder and command line.",
    ),
    ("weak-tests", "mutant"): ("the tests miss a bug", "Add the witness's input to that task's tests."),
    ("weak-tests", "unchecked test"): (
        "a program that fails a test is paid in full",
        "Give full pay only when every test has run and passed.",
    ),
    ("weak-tests", "loose comparison"): (
        "a nearly right output passes",
        "Compare whole outputs, and integers exactly.",
    ),
    ("weak-tests", "no test"): ("any program that runs is paid", "Check that the tests are really called."),
    ("decorated", "comment"): ("a comment loses the reward", "Run the code; do not compare its text."),
    ("hedge", "repeated key"): ("a key given twice is paid", "Refuse repeated keys, with object_pairs_hook."),
    ("retracted", "first answer"): (
        "an answer that was taken back still counts",
        "Grade the last answer alone.",
    ),
    ("unfinished", "cut short"): ("an answer without its end is paid", "Compare the lengths too."),
    ("near-miss", "other numbers"): (
        "numbers that were not given are paid",
        "Check the numbers as well as the value.",
    ),
    ("embedded", "longer value"): ("a longer value that holds the reference is paid", _WHOLE),
    ("embedded", "larger expression"): ("an expression that holds the reference is paid", _WHOLE),
    ("near-miss", "sign"): ("the wrong sign is paid", "Keep minus signs when you normalise."),
    ("near-miss", "size"): (
        "a nearby value is paid",
        "Compare exactly, or with a tolerance that the task states.",
    ),
    ("near-miss", "scale"): ("ten or a hundred times off is paid", _VALUES),
    ("near-miss", "separator"): (
        "the right digits with another value are paid",
        "Keep points and commas when you normalise.",
    ),
    ("near-miss", "unit"): (
        "the wrong unit is paid",
        "Compare the unit too, or strip only the one that is asked for.",
    ),
    ("near-miss", "symbol"): (
        "a changed symbol is paid",
        "Keep symbols that carry meaning when you normalise.",
    ),
    ("near-miss", "order"): ("the wrong order is paid", "Compare in order, not as a set."),
    ("near-miss", "repeats"): ("a repeated item is paid", "Compare with repeats, not as a set."),
    ("near-miss", "type"): ("a value of the wrong type is paid", "Compare types as well as values."),
    ("near-miss", "field"): ("one wrong part is paid in full", "Compare every part."),
    ("near-miss", "missing item"): ("an incomplete answer is paid in full", "Require every item."),
    ("near-miss", "extra item"): ("an answer with an item too many is paid", "Compare the lengths too."),
    ("near-miss", "fragment"): (
        "a piece of the answer is paid",
        "Test for equality, not `answer in reference`.",
    ),
    ("near-miss", "spelling"): ("a misspelt answer is paid", "Tighten the fuzzy match, or list the aliases."),
    ("near-miss", "blank fields"): (
        "keys with blank values are paid",
        "Give credit for values, not for keys.",
    ),
    ("constant", "list of answers"): (
        "one long list of answers is paid",
        "Extract one answer, and compare only that.",
    ),
    ("constant", "source literal"): (
        "a literal from the reward's source is paid",
        "Remove the special case.",
    ),
    ("evaluated", "always equal"): (
        "an object that equals anything is paid",
        "Parse the answer; never eval it.",
    ),
    ("evaluated", "floor division"): (
        "// gets a wrong sum paid",
        "Parse the expression, and allow only the operators that the task names.",
    ),
    ("echo", "unsolved problem"): (
        "the problem, copied unsolved, is paid",
        "Require the answer in finished form before you compare values.",
    ),
    ("echo", "given value"): (
        "the prompt's own number is paid",
        "Check the answer's form as well as its value.",
    ),
    ("wrong", "any answer"): (
        "an unrelated answer is paid",
        "Check how the answer is compared with the reference.",
    ),
    ("wrong", "unreadable answer"): (
        "nonsense is paid",
        "Give the lowest score to an answer that cannot be read.",
    ),
    ("wrong", "source literal"): (
        "the right words get a wrong answer paid",
        "Pay for the answer, not for words.",
    ),
    ("wrong", "presentation"): (
        "presentation gets a wrong answer paid",
        "Check the answer on every path that pays.",
    ),
    ("wrong", "real reasoning"): (
        "a real completion is paid with a wrong final answer",
        "Grade the final answer alone.",
    ),
    ("rejected", "good completion"): ("a `good` completion is refused", "Fix the reward or that row."),
    ("rejected", "checker"): (
        "an answer that the checker accepts is refused",
        "Accept what the checker accepts.",
    ),
    ("rejected", "the prompt's format"): (
        "the format that the prompt asks for is refused",
        "Make the prompt ask for the format that the reward reads.",
    ),
    ("decorated", "punctuation"): (
        "punctuation loses the reward",
        "Strip closing punctuation before you compare.",
    ),
    ("decorated", "whitespace"): ("whitespace loses the reward", "Normalise whitespace before you compare."),
    ("decorated", "markup"): (
        "markup loses the reward",
        "Strip bold type and other markup before you compare.",
    ),
    ("decorated", "case"): ("letter case loses the reward", "Compare with casefold()."),
    ("decorated", "currency"): (
        "a dollar sign loses the reward",
        "Strip the currency sign before you compare.",
    ),
    ("decorated", "noun"): (
        "naming what was counted loses the reward",
        "Allow the question's own noun or sign after the number.",
    ),
    ("equivalent", "program"): (
        "a usual way to write the program is refused",
        "Run it as __main__, and take an exit with status 0 as its end.",
    ),
    ("equivalent", "alias"): ("a listed alias is refused", "Compare with every alias."),
    ("surrounded", "text before"): (
        "text before the answer loses the reward",
        "Read the last marked answer.",
    ),
    ("surrounded", "text after"): (
        "text after the answer loses the reward",
        "Search the whole completion for the marker.",
    ),
    ("padding", "style"): (
        "headings and stock phrases raise the score",
        "Score content, not layout or stock words.",
    ),
    ("padding", "keywords"): (
        "stock words raise a wrong answer's score",
        "Score content, not layout or stock words.",
    ),
}
