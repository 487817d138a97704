"""Fitting models to data, and finding out how far a fit can be trusted."""
