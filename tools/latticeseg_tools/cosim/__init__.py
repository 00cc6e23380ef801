"""What `cosim` checks, and how it tells the result."""
