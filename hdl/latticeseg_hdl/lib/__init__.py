"""Gateware that knows nothing of segmentation."""
