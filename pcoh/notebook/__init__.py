"""pcoh in Jupyter: cells in the three languages, a slider for a parameter, and exercises that mark themselves."""
