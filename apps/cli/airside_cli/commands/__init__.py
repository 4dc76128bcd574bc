"""One module per top-level command. The first line of its docstring is its help."""
