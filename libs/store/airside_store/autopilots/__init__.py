"""Autopilots: work that starts by a schedule, by a webhook or by hand."""
