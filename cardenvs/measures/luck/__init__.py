"""Control variates that take the luck of the cards out of an evaluation's results.

They are in the manner of AIVAT (Burch et al., 2018). Each averages 0 whatever the agents do, so a
poor value function costs precision and never adds bias.
"""
