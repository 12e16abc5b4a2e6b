"""The address space, and its saved form."""
