"""Class costs for one image, from strokes on it or from another model's output."""
