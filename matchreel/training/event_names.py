"""What a trained model calls each of the user's labels."""

from collections import Counter
from collections.abc import Iterable

from matchreel.datasets.layouts import label_key
from matchreel.datasets.soccernet import HIGHLIGHT_CLASSES

MOST_EVENTS = 20

# Reels and exports know these events by their standard names.
_STANDARD = {label_key(name): event for label, event in HIGHLIGHT_CLASSES.items() for name in (label, event)}


def event_names(labels: Iterable[str | None]) -> dict[str | None, str | None]:
    """Each spelling's event: the commonest spelling of the same label. The rarest of too many get none."""
    spellings = Counter(labels)
    names: dict[str, str] = dict(_STANDARD)
    events = {
        spelling: names.setdefault(label_key(spelling), spelling) if spelling else None
        for spelling, _ in spellings.most_common()
    }
    counts = Counter(events[spelling] for spelling in spellings.elements())
    kept = dict(counts.most_common(MOST_EVENTS))
    return {spelling: event if event in kept else None for spelling, event in events.items()}
