"""Readers of the forms in which users keep labelled samples."""
