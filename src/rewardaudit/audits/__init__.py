"""One package per question. Each takes plain objects and returns a run."""
