"""What a private machine may be given: only what its owner wrote or approved."""
