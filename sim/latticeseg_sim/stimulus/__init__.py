"""What a test sends: pictures, beats and scripts."""
