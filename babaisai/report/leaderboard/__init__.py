"""The leaderboard: one static page, made from submissions."""
