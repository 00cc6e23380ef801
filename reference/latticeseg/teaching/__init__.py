"""Classes that the user shows: strokes and label maps, the samples under them, and the model of those."""
