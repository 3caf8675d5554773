"""The ways to answer. Each has a file here, and a template in `prompts/`."""
