"""The attempts that a probe makes, whatever the kind of answer."""
