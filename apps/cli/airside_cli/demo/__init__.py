"""The sample workspace of `airside demo`."""
