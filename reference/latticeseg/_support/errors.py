"""The one exception that users are meant to see."""


class LatticesegError(ValueError):
    """Bad input or a missing tool. The message is one line with the cause and the remedy."""
