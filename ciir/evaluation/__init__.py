"""Judges, and a protocol for each table. Nothing below this floor may import it."""
