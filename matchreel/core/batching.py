from collections.abc import Callable, Iterable


def in_batches[T, R](work: Callable[[list[T]], Iterable[R]], items: list[T], size: int) -> list[R]:
    """`work` on `size` items at a time, and on half as many each time that the GPU's memory runs out."""
    results: list[R] = []
    while items:
        try:
            results += list(work(items[:size]))
            items = items[size:]
        except RuntimeError as error:
            # CTranslate2 has no exception of its own for it; torch's is a RuntimeError too.
            if size == 1 or "out of memory" not in str(error):
                raise
            size //= 2
    return results
