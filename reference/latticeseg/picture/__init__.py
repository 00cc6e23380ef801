"""From arrays and files to the levels that the engines take."""
