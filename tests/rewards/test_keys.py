"""A key never leaves the workers, however the user's code came by it."""

import secrets

import pytest

from rewardaudit.core.secrets import remember, scrub
from rewardaudit.rewards import WorkerPool, open_reward
from rewardaudit.workers.runtime.secrets import is_secret

FAILS = "def reward(completion, **options):\n    {}\n    raise ValueError(f'refused {{key!r}}')"
TOOLS = """
    import os
    os.environ["SHOP_PASSWORD"] = open({path!r}).read()
    class Tools:
        def __call__(self, sent):
            key = os.environ["SHOP_PASSWORD"]
            return {{"said": ["login " + key], "matches": sent == key}}
    def start(argument):
        return Tools()
"""


@pytest.fixture
def key():
    """New for each test, since the scrubber never forgets. Its shape alone does not give it away."""
    return f"made-up-{secrets.token_hex(3)}x-{secrets.randbelow(10**6):06}"


@pytest.mark.parametrize(
    ("on_import", "in_call"),
    [
        ("import os; os.environ['GRADER_KEY'] = open(PATH).read()", "key = os.environ['GRADER_KEY']"),
        ("CLIENT = {'headers': {'x-token': open(PATH).read()}}", "key = CLIENT['headers']['x-token']"),
        ("", "key = api_key = open(PATH).read()"),
    ],
)
def test_a_key_that_the_code_loads_is_masked(write, values, key, on_import, in_call):
    reward = write(f"PATH = {write(key + chr(10), 'key.txt')!r}\n{on_import}\n{FAILS.format(in_call)}")
    (detail,) = values(reward, "1")
    assert "refused" in detail and key not in detail
    assert key not in scrub(f"later: {key}")


@pytest.mark.parametrize("name", ["groq_key", "x"])
def test_a_key_under_an_option_of_any_name_is_not_saved(write, task, name):
    key = "7a1" + secrets.token_hex(16)
    with open_reward(write(FAILS.format(f"key = options[{name!r}]")), options={name: key}) as scorer:
        assert key not in repr([scorer.settings, scorer.score([(task, "1")]), scorer.notes])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tokenizer", "Qwen/Qwen2.5-7B-Instruct"),
        ("answer_key", "final_answer_text"),
        ("eos_token", "<|endoftext|>"),
        ("revision", "0123456789abcdef0123456789abcdef01234567"),
    ],
)
def test_an_ordinary_option_is_no_secret(name, value):
    assert not is_secret(name, value)


def test_a_key_in_the_source_cannot_become_an_attempt(write, key):
    source = f"JUDGE_KEY = {key!r}\ndef reward(completion):\n    return 'well done' in completion"
    with open_reward(write(source)) as scorer:
        assert key not in scorer.source_text and "well done" in scorer.source_text


def test_a_key_in_a_result_is_masked_and_given_back_only_on_request(write, key):
    with WorkerPool(write(TOOLS.format(path=write(key, "key.txt"))) + ":start", view=False) as pool:
        (result,) = pool.map([""])
        mask = result["said"][0].removeprefix("login ")
        assert mask.startswith("[secret:")
        assert not pool.map([mask])[0]["matches"]
        pool.give_back_keys({"steps": [mask]})
        assert pool.map([mask])[0]["matches"]


def test_echo_masks_a_key_that_is_printed_on_import(write, values, key, capfd):
    source = f"API_KEY = open({write(key, 'key.txt')!r}).read()\nprint('using', API_KEY)\n"
    values(write(source + "def reward(completion): return 1"), "1", echo=True)
    printed = capfd.readouterr().err
    assert "using [secret:" in printed and key not in printed


def test_a_key_that_is_found_in_the_middle_of_a_scrub_does_not_stop_it(key):
    class Interrupted(str):
        """Stands for the thread that relays --echo, which can find a key at any moment."""

        def replace(self, old, new):
            remember(f"{key}-another")
            return str(self).replace(old, new)

    remember(key)
    assert key not in scrub(Interrupted(f"login {key}"))
