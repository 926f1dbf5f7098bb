"""A contract as a run shows it."""

from os import PathLike
from typing import Any

from rewardaudit.core.run import Source
from rewardaudit.signals.contract import Contract, ContractLike


def source_of(contract: Contract, given: ContractLike) -> Source:
    name = str(given) if isinstance(given, str | PathLike) else contract.name
    return Source(role="contract", name=name, sha256=contract.hash)


def terms_of(contract: Contract) -> dict[str, Any]:
    plan = contract.plan
    return {
        "name": contract.name,
        "hash": contract.hash,
        "formula": plan.top.text,
        "blocks": [
            {"name": name, "formula": plan.blocks[name].text, "after": list(block.after), "gate": block.gate}
            for name, block in contract.blocks.items()
        ],
        "indicators": [
            {
                "name": name,
                "measure": ", ".join(plan.gauges[name].reads)
                if indicator.points
                else plan.gauges[name].formula.text,
                "unit": indicator.unit,
                "benchmark": plan.gauges[name].benchmark,
                "better": indicator.better,
                "minimum": indicator.threshold,
                "gate": indicator.is_gate,
                "source": indicator.source,
                "measured_by": indicator.measured_by,
                "evidence": indicator.evidence,
            }
            for name, indicator in contract.indicators.items()
        ],
        "cost": contract.cost.model_dump() if contract.cost else None,
        "escrow": contract.escrow.model_dump() if contract.escrow else None,
        "provenance": contract.about.provenance,
    }
