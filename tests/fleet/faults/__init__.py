"""The fault run: `python -m tests.fleet.faults --tasks 2000`."""
