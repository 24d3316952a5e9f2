"""Which rows are one observation, which share a frame, and which are set aside."""
