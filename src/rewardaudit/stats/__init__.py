"""Rates, tests, selection and group advantage."""
