"""Tasks, from queued to finished."""
