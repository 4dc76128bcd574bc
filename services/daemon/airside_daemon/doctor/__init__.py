"""`airside doctor --repo`: tries a repository as an agent would meet it, in the daemon, with no model."""
