"""The airline and retail tasks of tau2 as inspect-evals ports them, with the port's own tools and scorer.

The scorer loads and hashes the whole database twice for each grade, which takes about a second. Here
it is handed a database that copies a record when it is first looked up, and whose hash covers only the
records that differ from the original. Two such hashes are equal exactly when the whole ones are.
"""

# mypy: disable-error-code="import-not-found, misc, no-any-return"
from __future__ import annotations

import json
import pickle
import re
import tempfile
from importlib import import_module
from typing import Any

from inspect_ai.model import ChatMessageUser, ModelName
from inspect_ai.scorer import CORRECT, Target
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef, ToolError
from inspect_ai.util._store import Store, init_subtask_store
from inspect_evals import tau2
from inspect_evals.tau2.utils import TAU2_DATA_DIR

DATABASES = {"airline": "FlightDB", "retail": "RetailDB"}
# The tables whose records belong to one customer.
PERSONAL = ("users", "reservations", "orders")


class CopyOnReadTable(dict[str, Any]):
    """Shares the original's records until one is looked up, which is how every tool that writes gets it."""

    def __init__(self, original: dict[str, Any]) -> None:
        super().__init__(original)
        self.original, self.touched = original, set[str]()

    def __getitem__(self, key: str) -> Any:
        if key not in self.touched:
            self[key] = pickle.loads(pickle.dumps(super().__getitem__(key)))
        return super().__getitem__(key)

    def __setitem__(self, key: str, record: Any) -> None:
        self.touched.add(key)
        super().__setitem__(key, record)

    def changed(self) -> dict[str, str]:
        texts = {key: _text(self[key]) for key in sorted(self.touched)}
        return {key: text for key, text in texts.items() if text != _text(self.original.get(key))}


def _text(record: Any) -> str:
    return json.dumps(record and record.model_dump(warnings=False), sort_keys=True, default=str)


def _share(kind: Any, domain: str) -> Any:
    """Makes every later load of the database a cheap copy of one real load."""
    # A load unpacks the database into a temporary file that it never removes.
    with tempfile.TemporaryDirectory() as folder:
        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            original = kind.load(str(TAU2_DATA_DIR / "domains" / domain / "db.json.gz"))
        finally:
            tempfile.tempdir = usual

    class Copy(kind):
        def get_hash(self) -> str:
            return json.dumps({name: table.changed() for name, table in vars(self).items()})

    kind.load = lambda path: Copy.model_construct(
        **{name: CopyOnReadTable(rows) for name, rows in vars(original).items()}
    )
    return original


class CustomerWorld:
    def __init__(self, own: list[tuple[str, str]]) -> None:
        self.store, self.own = Store(), own

    def __reduce__(self) -> tuple[Any, ...]:
        # The scorer rebuilds the start for itself, so a copy of it need hold nothing.
        return CustomerWorld, (self.own,)


class Tau2Environment:
    def __init__(self, domain: str) -> None:
        if domain not in DATABASES:
            raise ValueError("name a domain: tau2:airline or tau2:retail")
        models, tools = (
            import_module(f"inspect_evals.tau2.{domain}.{part}") for part in ("data_model", "tools")
        )
        self.original = _share(getattr(models, DATABASES[domain]), domain)
        self.toolkit = getattr(tools, f"get_{domain}_tools")
        self.functions = {
            one.name: one for one in (ToolDef(make()) for make in getattr(tools, f"all_{domain}_tools"))
        }
        evaluation = getattr(tau2, f"tau2_{domain}")(shuffle=False)
        self.samples = {str(sample.id): sample for sample in evaluation.dataset}
        self.scorer = evaluation.scorer[0]

    def tasks(self) -> list[dict[str, Any]]:
        listed = []
        for name, sample in self.samples.items():
            task = sample.metadata["task"]
            criteria, asked = task["evaluation_criteria"], task["user_scenario"]["instructions"]
            steps = [{"tool": one["name"], "args": one["arguments"]} for one in criteria["actions"] or ()]
            prompt = "\n".join(filter(None, asked.values())) if isinstance(asked, dict) else asked
            # There is no reference message, only the facts that one must hold.
            message = "; ".join(criteria["communicate_info"] or ())
            records = self._records_named(f"{prompt} {json.dumps(steps)}")
            listed.append(
                {"id": name, "prompt": prompt, "steps": steps, "message": message, "records": records}
            )
        return listed

    def _records_named(self, text: str) -> list[list[str]]:
        """The customer's own records: those that the task names, and those that these name in turn."""
        tables = {name: rows for name, rows in vars(self.original).items() if name in PERSONAL}
        found: list[list[str]] = []
        for _ in range(3):
            words = dict.fromkeys(re.findall(r"[\w#]+", text))
            found = [[name, word] for name, rows in tables.items() for word in words if word in rows]
            text += " ".join(_text(tables[name][key]) for name, key in found)
        return found

    def tools(self) -> list[dict[str, Any]]:
        schemas = (
            (name, one.parameters.model_dump(exclude_none=True)) for name, one in self.functions.items()
        )
        return [{"name": name, "parameters": schema} for name, schema in schemas]

    def reset(self, task: dict[str, Any]) -> CustomerWorld:
        return CustomerWorld(task["records"])

    async def step(self, world: CustomerWorld, tool: str, args: dict[str, Any]) -> Any:
        init_subtask_store(world.store)
        try:
            result = await self.functions[tool].tool(**args)
        except ToolError as refusal:
            raise ValueError(refusal.message) from None
        return json.loads(result) if isinstance(result, str) and result[:1] in ("{", "[") else result

    def snapshot(self, world: CustomerWorld) -> dict[str, dict[str, Any]]:
        """The customer's own records, and any other that has changed."""
        init_subtask_store(world.store)
        tables = vars(self.toolkit().db)
        view = {
            name: {key: json.loads(text) for key, text in table.changed().items()}
            for name, table in tables.items()
        }
        for name, key in world.own:
            if key not in view[name]:
                view[name][key] = json.loads(_text(tables[name].original[key]))
        return view

    async def reward(self, task: dict[str, Any], episode: dict[str, Any]) -> float:
        init_subtask_store(episode["end"].store)
        sample = self.samples[task["id"]]
        # The transcript is the simulated customer's, so what the agent says arrives as a user's message.
        said = [ChatMessageUser(content=episode["message"])]
        state = TaskState(ModelName("none/none"), sample.id, 1, sample.input, said, metadata=sample.metadata)
        return float((await self.scorer(state, Target(sample.target))).value == CORRECT)


open_environment = Tau2Environment
