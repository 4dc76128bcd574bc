"""The schema, its migrations, and the domain's transactions, one folder per feature."""
