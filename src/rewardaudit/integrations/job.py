"""The settings of a training job that decide what its reward is given."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.integrations.calling.base import as_messages, is_messages
from rewardaudit.integrations.calling.templates import reply_opening

_TURN_TOKEN = re.compile(r"<[|｜]\w+[|｜]>|<start_of_turn>|\[/INST\]")


@dataclass(frozen=True)
class TrainingJob:
    """What the user's flags, a config, a script or an environment declare. None where nothing does."""

    system_prompt: str | None = None
    # Jinja, as in a tokenizer's `chat_template`.
    chat_template: str | None = None
    # In tokens, which `Scorer.count_tokens` counts.
    completion_limit: int | None = None
    group_size: int | None = None
    advantage: Literal["grpo", "unscaled", "loo"] | None = None
    # Whether a reply that runs into the limit is left out of the loss.
    masks_truncated: bool = False
    # Whether each part is standardised within its group before the parts are weighted.
    normalises_parts: bool = False
    # A reply's shape in the words of the environment's parser, as in "<answer>\n...\n</answer>".
    reply_format: str | None = None
    # Whether the trainer turns a bare question into chat messages.
    is_chat: bool = False
    # The dataset's columns that hold the question and the reference.
    prompt_column: str | None = None
    reference_column: str | None = None

    def over(self, defaults: Mapping[str, Any]) -> "TrainingJob":
        """With each setting that is still open taken from `defaults`."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name) in (None, False)}
        return dataclasses.replace(self, **unset)

    def posed(self, task: Task) -> Task:
        """The task as the policy is asked it. One that has a system message keeps its own."""
        if not (self.system_prompt or self.is_chat):
            return task
        # Text that has been through a chat template is continued as it stands.
        if isinstance(task.prompt, str) and self._is_templated(task.prompt):
            return task
        if is_messages(task.prompt) and (not self.system_prompt or task.prompt[0].get("role") == "system"):
            return task
        messages = as_messages(task.prompt)
        if self.system_prompt:
            messages = [{"role": "system", "content": self.system_prompt}, *messages]
        return dataclasses.replace(task, prompt=messages)

    def _is_templated(self, prompt: str) -> bool:
        holds_system_prompt = self.system_prompt and self.system_prompt in prompt
        return bool(holds_system_prompt or _TURN_TOKEN.search(prompt))

    @cached_property
    def reply_opening(self) -> str:
        """What the chat template writes on the policy's behalf, such as "<think>\\n". No reward sees it."""
        if not self.chat_template:
            return ""
        try:
            return reply_opening(self.chat_template)
        except Exception as error:
            # A template is a program, and may raise anything.
            raise InputError(f"the chat template cannot be rendered ({error})") from None
