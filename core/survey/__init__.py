"""How the plots were drawn, and the design-based estimators that follow from it."""
