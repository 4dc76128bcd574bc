"""Decides who hears of each event."""
