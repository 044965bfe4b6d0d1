"""The packages that Standwise needs, and how to install them."""
