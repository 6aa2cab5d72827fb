"""A small shop. Prices are in cents."""
