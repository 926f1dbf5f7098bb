"""A contract as a run shows it."""

from os import PathLike

from rewardaudit.core.results.scheme import BlockTerms, CostTerms, EscrowTerms, IndicatorTerms, SchemeTerms
from rewardaudit.core.run import RunSource
from rewardaudit.signals.contract import Contract, ContractLike


def source_of(contract: Contract, given: ContractLike) -> RunSource:
    name = str(given) if isinstance(given, str | PathLike) else contract.name
    return RunSource(role="contract", name=name, sha256=contract.hash)


def terms_of(contract: Contract) -> SchemeTerms:
    plan = contract.plan
    blocks = [
        BlockTerms(name=name, formula=plan.blocks[name].text, after=list(block.after), gate=block.gate)
        for name, block in contract.blocks.items()
    ]
    return SchemeTerms(
        name=contract.name,
        hash=contract.hash,
        formula=plan.top.text,
        blocks=blocks,
        indicators=[_indicator_terms(contract, name) for name in contract.indicators],
        cost=CostTerms(**contract.cost.model_dump()) if contract.cost else None,
        escrow=EscrowTerms(**contract.escrow.model_dump()) if contract.escrow else None,
        provenance=contract.about.provenance,
    )


def _indicator_terms(contract: Contract, name: str) -> IndicatorTerms:
    indicator, gauge = contract.indicators[name], contract.plan.gauges[name]
    return IndicatorTerms(
        name=name,
        measure=", ".join(gauge.reads) if indicator.points else gauge.formula.text,
        unit=indicator.unit,
        benchmark=gauge.benchmark,
        better=indicator.better,
        minimum=indicator.threshold,
        gate=indicator.is_gate,
        source=indicator.source,
        measured_by=indicator.measured_by,
        evidence=indicator.evidence,
    )
