"""Run an experiment: its entrants, what is pending, and the transports that get the replies."""
