"""Input layouts, stored results and exports: the only code that touches file systems."""
