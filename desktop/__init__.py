"""What only the desktop program has: the menu, installing with a click, and the example."""
