"""A space in the browser."""
