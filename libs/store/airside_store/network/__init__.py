"""Which tasks are held to an allow-list of hosts, and what is on it."""
