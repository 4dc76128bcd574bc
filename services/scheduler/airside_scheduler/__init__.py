"""Dispatch, leases, timeouts, retries and report intake."""
