"""Contracts: scoring a register's attempts, and auditing the scheme's own incentives."""

from rewardaudit.audits.contract.audit import contract, rescore
from rewardaudit.audits.contract.scoring import score
from rewardaudit.audits.contract.starter import write_starter

__all__ = ["contract", "rescore", "score", "write_starter"]
