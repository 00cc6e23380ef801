"""The regression, and the verdict on what a simulator saw."""
