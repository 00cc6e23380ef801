"""From a stream of labels to a record for each connected piece."""
