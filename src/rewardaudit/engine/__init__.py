"""Budgets and shrinking, shared by every audit that searches."""
