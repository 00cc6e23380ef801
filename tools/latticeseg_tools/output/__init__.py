"""How results are put to the user: outcomes, wording and charts."""
