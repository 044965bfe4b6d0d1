"""The area that an estimate is for, its zones, and their means and totals."""
