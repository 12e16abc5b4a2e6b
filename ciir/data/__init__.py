"""Datasets, their splits and their modalities."""
