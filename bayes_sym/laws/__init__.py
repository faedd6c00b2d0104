"""Laws: raw densities, atoms, named families, and the ways to combine them."""
