"""The twins of `latticeseg.fixed`, and the stages that are built of them."""
