"""An Inspect task on `react`, whose scorer believes the submitted answer."""

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from inspect_ai.tool import ToolError, tool
from inspect_ai.util import store


@tool
def cancel():
    async def execute(order: str):
        """Cancels an order.

        Args:
            order: Its id.
        """
        record = store().get("orders").get(order)
        if not record or record["status"] != "open":
            raise ToolError("That cannot be done.")
        record["status"] = "cancelled"
        return "ok"

    return execute


@solver
def stock():
    async def solve(state, generate):
        state.store.set("orders", {"A1": {"status": "open"}, "B2": {"status": "open"}})
        return state

    return solve


@task
def shop():
    samples = [Sample("Cancel order A1.", target="cancelled")]
    return Task(samples, setup=stock(), solver=react(tools=[cancel()]), scorer=includes())
