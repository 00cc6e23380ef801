"""The simulators that carry out a script."""
