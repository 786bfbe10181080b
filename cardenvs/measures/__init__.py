"""Measures of agents: evaluations, tournaments and exploitability."""
