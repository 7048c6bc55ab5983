"""How much room a text takes on a screen."""

from unicodedata import category, east_asian_width


def display_width(text: str) -> int:
    """A Chinese, Japanese or Korean character takes two columns, and a combining mark none."""
    spacing = (each for each in text if category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(each) in ("W", "F") else 1 for each in spacing)
