"""What the games' `fit_heuristic` and `fit_baseline` scripts share."""
