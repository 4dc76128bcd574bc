"""Airside beside a running Multica, through the public interfaces of both."""
