"""Numbers: trials, statistics, floors, horizons, ranks and comparisons. It prints nothing."""
