"""Files attached to issues."""
