"""The Gymnasium environments: `env` for one board, `vector` for many. Reach them through `make`."""
