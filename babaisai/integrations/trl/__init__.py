"""For trainers: data sets, a reward, and an environment that is played call by call."""
