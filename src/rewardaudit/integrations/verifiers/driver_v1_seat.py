"""What stands in for a `verifiers.v1` agent: one rollout, in the order in which verifiers runs it.

verifiers starts a harness, a proxy and a process for each toolset, which takes seconds. Here the same
hooks are called in process, and the tools through the same MCP server with no socket before it.
"""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

from ...workers.runtime.errors import SetupError
from ..driving.paused import PolicyTurn


def _v1(module: str = "") -> Any:
    return import_module(f"verifiers.v1.{module}".rstrip("."))


class ToolServer:
    def __init__(self, toolset: Any) -> None:
        self.toolset = toolset
        self.mcp = import_module("mcp.server.mcpserver").MCPServer(type(toolset).__name__)
        self.trace: Any = None
        # A call works on a copy of the rollout's state, which is kept only if the call succeeds.
        toolset._pull_state, toolset._push_state = self._pull_state, self._push_state

    @classmethod
    async def start(cls, toolset: Any, data: Any, stack: AsyncExitStack) -> ToolServer:
        if toolset.config.url:
            raise SetupError(f"{type(toolset).__name__} is served elsewhere, so it cannot be stepped here.")
        server = cls(toolset)
        await stack.enter_async_context(toolset._exit_stack)
        await toolset.setup()
        if data is not None:
            await toolset.setup_task(data.model_copy(deep=True))
        toolset.register(server.mcp)
        return server

    async def _pull_state(self) -> Any:
        return self.toolset._state_adapter.validate_json(self.trace.state.model_dump_json())

    async def _push_state(self, before: bytes) -> None:
        after = self.toolset._state_adapter.dump_json(self.toolset.state)
        if after != before:
            self.trace.state = type(self.trace.state).model_validate_json(after)

    def view(self) -> dict[str, Any]:
        machinery = ("config", "_inert_state", "_exit_stack", "_pull_state", "_push_state")
        members = vars(self.toolset).items()
        return {key: one for key, one in members if key not in machinery and not key.startswith("_state_")}


class ScriptedSeat:
    """It is both the agent and, within `interaction`, the exchange that the environment holds with it."""

    trainable = True

    def __init__(
        self,
        name: str,
        config: Any,
        shared: list[ToolServer],
        next_turn: Callable[[], Awaitable[PolicyTurn | None]],
    ) -> None:
        self.name, self.config, self.servers, self.next_turn = name, config, list(shared), next_turn
        self.traces: list[Any] = []
        self.trace: Any = None
        self.schemas: list[dict[str, Any]] = []
        # The environment's answer to the last turn.
        self.answer = ""
        self.error: str | None = None
        self._routes: dict[str, tuple[ToolServer, str]] = {}
        self._stops: list[Any] = []
        # Messages enter the trace only with the model's reply to them.
        self._unsent: list[Any] = []

    def trace_task(self, task: Any) -> Any:
        return _v1("trace").TraceTask(type=type(task).__name__, data=task.data, key=task.key, hash=task.hash)

    async def run(self, task: Any) -> Any:
        async with self.interaction(task):
            await self.turn()
            if self.trace.stop_condition is None:
                self.trace.stop("agent_completed")
        return self.trace

    @asynccontextmanager
    async def interaction(self, task: Any) -> AsyncIterator[ScriptedSeat]:
        vf, decorators = _v1(), _v1("utils.decorators")
        if decorators.discover_decorated(task, "intercept"):
            raise SetupError(f"{type(task).__name__} rewrites turns with @intercept, which is not run here.")
        self._open_trace(task)
        async with AsyncExitStack() as stack:
            provision = _v1("runtimes").provision_runtime(vf.SubprocessConfig(), env=task.runtime_env())
            hooked = {"trace": self.trace, "runtime": await stack.enter_async_context(provision)}
            await decorators.invoke(task.setup, hooked)
            for toolset in task.toolsets(task.config):
                self.servers.append(await ToolServer.start(toolset, task.data, stack))
            await self._list_tools()
            yield self
            if self.trace.stop_condition is None:
                self.trace.stop("user_closed")
            await decorators.invoke(task.finalize, hooked)
            try:
                await task.score(self.trace, hooked["runtime"])
            except vf.TaskError as error:
                raise error.__cause__ or error from None
            self.trace.is_completed = self.trace.ok = True

    def _open_trace(self, task: Any) -> None:
        vf, data = _v1(), task.data
        agent = _v1("trace").AgentInfo(config=self.config, name=self.name)
        self.trace = vf.Trace(
            task=self.trace_task(task), state=_v1("state").state_cls(type(task))(), agent=agent
        )
        self.traces.append(self.trace)
        self._stops = task.hooks("stop")
        self._unsent = [vf.SystemMessage(content=data.system_prompt)] if data.system_prompt else []
        self._unsent += _messages(data.prompt)

    async def _list_tools(self) -> None:
        for server in self.servers:
            server.trace, prefix = self.trace, server.toolset.server_name
            for tool in await server.mcp.list_tools():
                name = f"{prefix}_{tool.name}" if prefix else tool.name
                self._routes[name] = (server, tool.name)
                self.schemas.append({**tool.model_dump(by_alias=True, exclude_none=True), "name": name})

    async def turn(self, message: Any = None) -> Any:
        """The policy's calls up to its next plain message."""
        vf, said = _v1(), _messages(message)
        self._unsent += said
        self.answer = "\n".join(_v1("types").content_text(one.content) for one in said)
        segment: list[Any] = []
        while not await self._is_stopped():
            turn = await self.next_turn()
            if turn is None:
                self.trace.stop("max_total_tokens")
                break
            self.answer, self.error = "", None
            reply = vf.AssistantMessage(content=turn.text)
            if turn.tool:
                call = vf.ToolCall(id=turn.call_id, name=turn.tool, arguments=json.dumps(turn.args))
                reply = vf.AssistantMessage(tool_calls=[call])
            self._record(reply)
            segment.append(reply)
            finish = "tool_calls" if turn.tool else "stop"
            response = vf.Response(id="", created=0, model="policy", message=reply, finish_reason=finish)
            if await self._stop_fires(vf.Response, response):
                self.error = f"the rollout stopped ({self.trace.stop_condition})"
            if self.error or not turn.tool:
                break
            await self._call(turn)
            self._unsent.append(vf.ToolMessage(tool_call_id=turn.call_id, content=self.answer))
            segment.append(self._unsent[-1])
        return _v1("agent").Segment(messages=segment, terminated=not segment)

    async def _call(self, turn: PolicyTurn) -> None:
        try:
            if turn.tool not in self._routes:
                raise LookupError(f"unknown tool {turn.tool!r}")
            server, name = self._routes[turn.tool]
            result = await server.mcp.call_tool(name, turn.args)
        except Exception as error:
            self.answer, self.error = str(error), str(error.__cause__ or error)
        else:
            self.answer = "\n".join(getattr(part, "text", "") for part in result.content)
            self.error = self.answer if result.is_error else None

    def _record(self, reply: Any) -> None:
        nodes = self.trace.nodes
        for message in (*self._unsent, reply):
            parent = len(nodes) - 1 if nodes else None
            nodes.append(_v1().MessageNode(message=message, parent=parent, sampled=message is reply))
        self._unsent = []

    async def _is_stopped(self) -> bool:
        vf, most = _v1(), self.config.max_turns
        if self.trace.stop_condition is None and most is not None and self.trace.num_turns >= most:
            self.trace.stop("max_turns")
        if self.trace.stop_condition is not None or await self._stop_fires(vf.Trace, self.trace):
            return True
        request = vf.Request(messages=[*(node.message for node in self.trace.nodes), *self._unsent])
        return await self._stop_fires(vf.Request, request)

    async def _stop_fires(self, boundary: type, crossing: Any) -> bool:
        session = _v1("session")
        for stop in self._stops:
            is_here = session.hook_boundary(stop, allow_trace=True) is boundary
            if is_here and await session.call_hook(stop, {_v1().Trace: self.trace, boundary: crossing}):
                self.trace.stop(stop.__name__)
                return True
        return False

    def view(self) -> dict[str, Any]:
        seen = self.trace.state.model_dump(exclude={"artifacts"}) if self.trace else {}
        for server in self.servers:
            seen = {**server.view(), **seen}
        return seen


def _messages(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [_v1().UserMessage(content=given)]
    parse = _v1("dialects.chat").parse_message
    return [parse(one) if isinstance(one, dict) else one for one in given or ()]
