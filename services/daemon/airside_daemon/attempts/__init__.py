"""Running one attempt at a task, from its acknowledgement to its last report."""
