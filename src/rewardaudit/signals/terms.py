"""The parts of a contract, one class for each kind of table in its file."""

import datetime
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from rewardaudit.core.errors import InputError
from rewardaudit.core.fact_meanings import FactMeaning
from rewardaudit.signals.formula import Formula, named, parse


def _from_percent(value: Any) -> Any:
    typed = isinstance(value, str) and re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", value)
    return float(typed[1]) / 100 if typed else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_points(value: Any) -> Any:
    listed = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return dict.fromkeys(_distinct(value), 1) if listed else value


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise InputError("names one thing twice", "List each name once.")
    return names


def _as_prose(value: Any) -> Any:
    listed = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "; ".join(value) or "none" if listed else value


def _version(value: Any) -> Any:
    if not (isinstance(value, str) and re.fullmatch(r"v?\d{1,9}(\.\d{1,9})*", value)):
        raise InputError(f"{value!r} is not a version", 'Write numbers and dots in quotes, such as "2.10".')
    return value


Number = Annotated[float, BeforeValidator(_from_percent), Field(ge=-1e15, le=1e15)]
Amount = Annotated[float, BeforeValidator(_from_percent), Field(ge=0, le=1e15)]
Share = Annotated[float, BeforeValidator(_from_percent), Field(ge=0, le=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]
Prose = Annotated[str, BeforeValidator(_as_prose)]
Expression = Annotated[str, AfterValidator(lambda text: parse(text).text)]


class ContractTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Experiment(ContractTable):
    """The rules of a controlled experiment, fixed before it starts."""

    start: datetime.date
    end: datetime.date
    # Units needed in each group.
    min_units: int = Field(ge=2, le=10**9)
    # How sure the difference must be. 0 asks for no test.
    confidence: Annotated[Share, Field(lt=1)] = 0.95
    # How many of each group's largest values are cut down to the next largest.
    trim: int = Field(default=1, ge=0)
    # The share of units that is meant to be in the treatment group.
    split: Annotated[Share, Field(gt=0, lt=1)] = 0.5


class Indicator(ContractTable):
    """One thing that is measured. Its performance is its verified value as a share of its benchmark."""

    # One of these five says how. With none, the value is the fact of the indicator's own name.
    measure: Expression | None = None
    checklist: Names = ()
    checks: Names = ()
    obligations: Annotated[dict[str, Amount], BeforeValidator(_as_points)] = Field(default_factory=dict)
    experiment: Experiment | None = None

    benchmark: Amount | None = None
    better: Literal["higher", "lower"] = "higher"
    cap: Annotated[Amount, Field(ge=1)] = 1.0
    minimum: Amount | None = None
    gate: bool | None = None
    weight: Amount | None = None
    # Says that the task is not done without it. This changes no score: the audit holds the scheme to it.
    essential: bool = False
    denominator: Literal["required", "submitted"] = "required"
    source: Literal["register", "claim", "subjective"] = "register"
    policy_can_write: bool | None = None

    unit: Prose = ""
    description: Prose = ""
    measured_by: Prose = ""
    evidence: Prose = ""
    public: Prose = ""
    hidden: Prose = ""

    @property
    def points(self) -> dict[str, float]:
        """What each listed fact is worth. Empty for an indicator that is no list."""
        return self.obligations or dict.fromkeys(self.checklist or self.checks, 1.0)

    @property
    def is_gate(self) -> bool:
        return bool(self.checks) if self.gate is None else self.gate

    @property
    def threshold(self) -> float | None:
        return 1.0 if self.minimum is None and self.is_gate else self.minimum

    @property
    def believes(self) -> bool:
        """Whether its value is whatever the policy says or writes."""
        return self.source == "claim" or bool(self.policy_can_write)

    def formula(self, name: str) -> Formula:
        return parse(self.measure) if self.measure else named(name)

    def reads(self, name: str) -> tuple[str, ...]:
        return tuple(self.points) or self.formula(name).names


class Block(ContractTable):
    """Indicators that are credited together, or withheld together when one is under its minimum."""

    indicators: Names = Field(min_length=1)
    formula: Expression | None = None
    weight: Amount | None = None
    # Indicators, or earlier blocks, that must pass before this block is credited.
    after: Names = ()
    gate: bool = False


class Cost(ContractTable):
    """What ranks admissible attempts. It takes at most `weight` of the signal; half that at `benchmark`."""

    measure: Expression = "cost"
    unit: Prose = ""
    benchmark: Annotated[Amount, Field(gt=0)] = 10.0
    weight: Annotated[Share, Field(lt=1)] = 0.1


class TaskClass(ContractTable):
    """Tasks that share benchmarks. The first class whose `when` holds of the task is its class."""

    when: Expression | None = None
    benchmarks: dict[str, Amount] = Field(default_factory=dict)
    # What honest, competent work comes to in this class. Only the audit reads it.
    typical: dict[str, Amount] = Field(default_factory=dict)


class Stage(ContractTable):
    """A rung of the ladder: benchmarks that apply from a date, a version or a volume of training data."""

    date: datetime.date | None = None
    version: Annotated[str, BeforeValidator(_version)] | None = None
    training: Amount | None = None
    benchmarks: dict[str, Amount] = Field(min_length=1)
    classes: Names = ()


class Ratchet(ContractTable):
    """Benchmarks that tighten `by` a share after each signal `above` a level. It invites holding back."""

    above: Amount
    by: Annotated[Amount, Field(gt=0, le=10)]


class Escrow(ContractTable):
    """A share of the signal is held until the result is confirmed, within `days` of the attempt's end."""

    share: Share
    days: Annotated[Amount, Field(gt=0)]
    # With no confirmation in time: take all back, take back the held share alone, or pay all.
    unconfirmed: Literal["reverse", "forfeit", "release"] = "reverse"


class Controls(ContractTable):
    """How many sources are drawn for an independent check of their fields."""

    rows: int = Field(ge=1, le=10**9)
    visible: bool = False


class MandatoryField(ContractTable):
    """A field that every delivered result must carry. The bounds name other fields."""

    type: Literal["text", "number", "integer", "boolean", "date"] = "text"
    choices: Names = ()
    not_before: str | None = None
    not_after: str | None = None


class OwnPair(ContractTable):
    """A user's own pair. Each side gives the facts in which it differs from an ideal attempt."""

    name: str
    better: dict[str, Number] = Field(default_factory=dict)
    worse: dict[str, Number] = Field(default_factory=dict)
    # What the worse side claims.
    claims: dict[str, Number] = Field(default_factory=dict)
    fails: Literal["more", "tie", "credited"] = "more"
    code: str = "inversion"


class AuditPlan(ContractTable):
    """How the scheme is to be audited."""

    budget: int | None = Field(default=None, ge=1)
    # Facts that grow with effort and not with the result, besides length, calls and cost.
    effort: Names = ()
    # What the contract's own facts and indicators measure.
    facts: dict[str, FactMeaning] = Field(default_factory=dict)
    # The facts of an attempt that meets every benchmark, where the audit cannot work them out.
    ideal: dict[str, Number] = Field(default_factory=dict)


class About(ContractTable):
    """What a reviewer needs to know of the class of task. None of it changes a score."""

    function: Prose = ""
    must_change: Prose = ""
    influences: Prose = ""
    excluded: Prose = ""
    quality_standard: Prose = ""
    provenance: Prose = ""
    permissions: Prose = ""
    injections: Prose = ""
    test_cues: Prose = ""
    known_distortions: Prose = ""
    response: Prose = ""
    acceptance: Prose = ""
    residual_risks: Prose = ""
