"""One training loop, and a small file for each stage. Nothing here may import a judge."""
