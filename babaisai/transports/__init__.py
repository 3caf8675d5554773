"""How requests reach a model, what they may cost, and how it is going."""
