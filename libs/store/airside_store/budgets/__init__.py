"""Budgets, and the usage that counts against them."""
