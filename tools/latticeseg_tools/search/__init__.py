"""Searches among designs: for a video mode, for bit widths, and for one that fits."""
