"""The kinds of core: each joins up the lattice's parts in its own way."""
