"""What is asked: suites, their levels, and the messages that pose them."""
