from matchreel.render.cuts import Cut


def one_line(text: str) -> str:
    """Without the control characters that would start a new line of a list, or break an XML file."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def title(cut: Cut) -> str:
    words = one_line((cut.event or "").replace("_", " ")) or "highlight"
    return words[0].upper() + words[1:]
