"""Where class models come from: the fit, the classical starts and the count."""
