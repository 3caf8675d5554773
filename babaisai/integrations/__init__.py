"""Our levels and scoring in other tools: Gymnasium, TRL and Inspect."""
