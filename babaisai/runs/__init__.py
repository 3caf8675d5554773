"""The run folder: its format and identity, reading and appending, and the table of trials."""
