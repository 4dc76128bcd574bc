"""A workspace's settings as one YAML file, to keep in git."""
