"""Issues, and who works on them."""
