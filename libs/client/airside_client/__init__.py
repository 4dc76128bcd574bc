"""A typed client for Airside's REST API."""

from airside_client.client import Client
from airside_protocol.problems import Problem

__all__ = ["Client", "Problem"]
