"""Why trials fail: the cause of each, and the share of each cause."""
