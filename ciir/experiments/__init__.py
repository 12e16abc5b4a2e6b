"""Which stages and protocols make up a run, and the folder that it is kept in."""
