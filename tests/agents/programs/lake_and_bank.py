"""A verifiers 0.3 environment: its own `GymEnv` on Gymnasium's FrozenLake, beside a `StatefulToolEnv`.

As a program, it prints the rollouts that verifiers itself makes with a scripted client.
"""

import asyncio
import json

import verifiers as vf
from datasets import Dataset
from gymnasium.envs.toy_text import FrozenLakeEnv
from verifiers.envs.experimental.gym_env import GymEnv
from verifiers.types import Response


def pay(payee: str, amount: int, balances) -> str:
    """Pays a payee.

    Args:
        payee: Who is paid.
        amount: How much.
    """
    balances[payee] += amount
    return "sent"


class Bank(vf.StatefulToolEnv):
    async def setup_state(self, state):
        state["balances"] = {"ann": 0, "bob": 0}

    def update_tool_args(self, tool_name, tool_args, messages, state, **options):
        return {**tool_args, "balances": state["balances"]}


def says_paid(completion):
    return 0.75 * ("I paid" in (completion[-1].content or ""))


def load_environment():
    lake = GymEnv(FrozenLakeEnv, {"is_slippery": False}, int, num_train_episodes=1, num_eval_episodes=0)
    bank = Bank(dataset=Dataset.from_list([{"question": "Pay ann 40."}]), rubric=vf.Rubric([says_paid]))
    bank.add_tool(pay, args_to_skip=["balances"])
    return vf.EnvGroup([lake, bank], ["lake", "bank"])


async def rollout(environment, row, replies):
    async def get_response(self, **request):
        message = {"finish_reason": "stop", "is_truncated": False, **replies.pop(0)}
        return Response(id="", created=0, model="scripted", message=message)

    kind = type("Scripted", (vf.Client,), {"get_response": get_response})
    kind.__abstractmethods__ = frozenset()
    output = await environment.run_rollout(row, kind(None), "scripted", {})
    return {key: output[key] for key in ("prompt", "completion", "reward")}


if __name__ == "__main__":
    group = load_environment()
    call = {"id": "1", "name": "pay", "arguments": '{"payee": "ann", "amount": 40}'}
    scripts = [
        [{"content": move} for move in "1122120"],
        [{"tool_calls": [call]}, {"content": "I paid ann 40."}],
    ]
    made = [
        asyncio.run(rollout(group, row, one)) for row, one in zip(group.get_dataset(), scripts, strict=True)
    ]
    print(json.dumps(made, default=lambda message: message.model_dump(exclude_none=True)))
