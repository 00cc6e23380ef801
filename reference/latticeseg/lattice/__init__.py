"""What both engines share: the lattice's operations, the classes that it prices, and when it stops."""
