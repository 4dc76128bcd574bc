"""Sessions, with their prompts and activities."""
