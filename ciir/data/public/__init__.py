"""The six public sets: where they come from, how they are read, and their cache."""
