"""Our speed beside a peer's, in one run: `python -m benchmarks`. See docs/reference/speed.md."""
