"""The control port's registers: their table and their behaviour."""
