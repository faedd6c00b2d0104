"""The primitive over vectors of symbolic length: it reduces them to integrals over one item, or over a statistic."""
