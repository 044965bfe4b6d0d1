"""Layers and tables as users bring them, and the clean table that modelling works on."""
