"""Terminal and repository tasks, read as their harnesses read them. `folders.find_tasks` is the way in."""
