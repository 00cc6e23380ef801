"""The ports that carry pixels and labels."""
