"""Work that comes from outside services, and what goes back to them."""
