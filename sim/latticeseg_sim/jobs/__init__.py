"""Whole jobs on a simulated core, as the command line asks for them."""
