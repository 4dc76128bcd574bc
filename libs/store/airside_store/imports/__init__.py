"""Importing issues from files, and exporting them."""
