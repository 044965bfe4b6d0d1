"""Groups of parameters that several algorithms use."""
