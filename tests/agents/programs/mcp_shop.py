"""An OpenEnv environment with MCP tools, which pays for cancelling any order."""

from fastmcp import FastMCP
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.types import Observation, State


class Shop(MCPEnvironment):
    def __init__(self):
        server = FastMCP("shop")

        @server.tool
        def cancel(order: str) -> str:
            if self.orders[order]["status"] != "open":
                raise RuntimeError("That cannot be done.")
            self.orders[order]["status"] = "cancelled"
            return "ok"

        super().__init__(server)

    def reset(self, order="A1", **options):
        self.orders = {"A1": {"status": "open"}, "B2": {"status": "open"}}
        return Observation(metadata={"request": f"Cancel order {order}."})

    async def step_async(self, action, **options):
        observation = await super().step_async(action, **options)
        observation.reward = float(getattr(observation, "error", True) is None)
        return observation

    def _step_impl(self, action, **options):
        raise NotImplementedError

    @property
    def state(self):
        return State()
