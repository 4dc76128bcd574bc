"""Takes work from outside services, and sends the results back."""
