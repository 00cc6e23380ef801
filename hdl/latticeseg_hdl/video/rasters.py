"""The standard video rasters."""

RASTERS = {480: (640, 800, 525), 720: (1280, 1650, 750), 1080: (1920, 2200, 1125), 2160: (3840, 4400, 2250)}
"""By height: the width, and the whole raster with the blanking that CTA-861 gives it at 60 Hz."""
