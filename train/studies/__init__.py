"""Studies: several settings, times several seeds, at equal budgets."""
