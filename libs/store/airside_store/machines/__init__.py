"""Machines and their leases."""
