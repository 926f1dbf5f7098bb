"""Running a task's scripts in containers: `program` builds, `session` isolates, and `runner` grades."""
