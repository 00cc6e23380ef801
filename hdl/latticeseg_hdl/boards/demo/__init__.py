"""The live demo: a scene made on chip, shown beside its segmentation on a DVI monitor."""
