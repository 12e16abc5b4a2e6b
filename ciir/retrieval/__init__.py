"""An index of embeddings, and search in it."""
