"""A user's text as text in each kind of file, whatever it holds."""

_PLAIN_IN_C = frozenset(range(0x20, 0x7F)) - frozenset(b'"\\?')


def c_string(text: str) -> str:
    """An ASCII literal of the text's UTF-8. A question mark could begin a trigraph."""
    codes = text.encode(errors="replace")
    return '"' + "".join(chr(code) if code in _PLAIN_IN_C else f"\\{code:03o}" for code in codes) + '"'


def markdown(text: str) -> str:
    """For a table's cell. All that could be markup becomes a character reference."""
    return "".join(char if char.isalnum() or char in " ,-'" else f"&#{ord(char)};" for char in text)
