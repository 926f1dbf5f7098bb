"""The steps of a probe's search. `plan.STEPS` puts them in order."""
