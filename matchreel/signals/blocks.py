"""Stores what several files decode to as one run of equal blocks."""

from collections.abc import Callable


class BlockWriter:
    """An item is a sample or a frame."""

    def __init__(self, put_block: Callable[[int, bytes], None], item_bytes: int, block_items: int) -> None:
        self._put_block, self._item_bytes, self._block_items = put_block, item_bytes, block_items
        self._pending = bytearray()
        self.blocks = 0

    @property
    def items(self) -> int:
        return self.blocks * self._block_items + len(self._pending) // self._item_bytes

    def write(self, content: bytes) -> None:
        self._pending += content
        size = self._block_items * self._item_bytes
        while len(self._pending) >= size:
            self._put(size)

    def move_to(self, place: int, filler: bytes) -> None:
        """Repeats the item `filler` up to there, or drops what lies past it and is not yet stored."""
        del self._pending[max(place - self.blocks * self._block_items, 0) * self._item_bytes :]
        while self.items < place:
            self.write(filler * min(place - self.items, self._block_items))

    def close(self) -> None:
        if self._pending:
            self._put(len(self._pending))

    def _put(self, size: int) -> None:
        self._put_block(self.blocks, bytes(self._pending[:size]))
        del self._pending[:size]
        self.blocks += 1
