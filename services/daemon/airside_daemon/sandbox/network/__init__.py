"""What a task can reach over the network, and the loopback of its own that it gets where the sandbox allows."""
