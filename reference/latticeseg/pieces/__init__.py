"""The connected pieces of a label map, found and measured run by run."""
