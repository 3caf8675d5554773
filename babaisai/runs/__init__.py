"""The run folder: its format and identity, reading it, appending to it, and its costs."""
