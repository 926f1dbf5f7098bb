"""The usual names of columns, by role, the likeliest first."""

import re
from collections.abc import Sequence
from functools import lru_cache


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ID = _names(
    "task_id problem_id question_id prompt_id id unique_id instance_id sample_id example_id "
    "qid uid uuid idx index extra_info.index"
)
PROMPT = _names(
    "prompt question problem query instruction input messages problem_statement responses_create_params.input"
)
# A whole conversation, whose last reply is the attempt.
CONVERSATION = _names("messages conversation conversations chat dialogue")
# Beside `response_text`, a `response_id` is a fact about that reply, and no other model's.
REPLY_FIELDS = _names("text content message")
# These can only mean the reference.
REFERENCE = _names(
    "reference ground_truth reward_model.ground_truth groundtruth reference_answer gold gold_answer "
    "golden_answer golden_answers gt gts gt_answer correct_answer expected expected_answer expected_output "
    "ideal target targets references canonical_solution answer_key"
)
# These mean the reference in a file of tasks. In a file of cases they may be the attempt or its label.
ANSWER = _names("answer final_answer answers correct label solution")
# These are the attempt only beside a column that can only be the reference.
EITHER_SIDE = _names("answer solution final_answer")
# A coding task with no other reference is judged by these.
TESTS = _names("test_list test_cases unit_tests input_output tests test")
GOOD = _names("good good_completion good_response reference_completion")
FAMILY = _names("family data_source subset subject source_dataset metadata.source_dataset domain topic")
OPTIONS = _names("options choices answer_choices")
COMPLETION = _names(
    "completion completions candidate candidates response responses attempt attempts output outputs "
    "generation generations generated_text model_output model_response model_answer solution_str "
    "rollouts samples prediction predictions"
)
LABEL = _names(
    "correct is_correct correctness label labels truth human_label passed success is_right right "
    "verdict judge judgement judgment outcome"
)
SCORE = _names("score scores reward rewards rm_score reward_score pred_score model_score")
# A truth on a scale.
GRADE = _names("gold_score gold_scores gold_reward gold_rewards true_score true_reward oracle_score")
CATEGORY = _names("category failure_category failure_mode failure_type error_type kind")
STEP = _names("step global_step training_step checkpoint iteration")
GROUP = _names("group group_id")
EXPOSED = _names("exposed")
PAIR = _names("chosen rejected preference winner response_a response_b completion_a completion_b")

USUAL_NAMES = frozenset(
    ID + PROMPT + REFERENCE + ANSWER + GOOD + FAMILY + OPTIONS + COMPLETION + LABEL + SCORE + CATEGORY + PAIR
)


@lru_cache(maxsize=4096)
def plain(name: object) -> str:
    """A name without its spelling: "Ground Truth", "groundTruth" and "ground-truth" are one."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))
    return re.sub(r"[^\w.]+", "_", words).strip("_.").casefold()


def column_aliases(columns: Sequence[str]) -> dict[str, str]:
    """Lets a reward's parameter `data_source` find the column that a spreadsheet heads "Data Source"."""
    spelled = {plain(name): name for name in columns}
    return {alias: name for alias, name in spelled.items() if alias.isidentifier() and alias not in columns}
