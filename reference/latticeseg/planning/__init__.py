"""From an image and options to what every engine starts with."""
