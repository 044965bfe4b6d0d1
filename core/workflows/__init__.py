"""Whole jobs in one call. Each step is another package's."""
