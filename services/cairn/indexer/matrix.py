"""One workspace's vectors in memory. A passage has one or more, and is as similar to a query as the best of them."""

import numkong
import numpy as np
from numpy.typing import NDArray

from cairn.memory.search.catalog import Floats

# In blocks, so that growing never copies it.
_BLOCK_ROWS = 16_384


def _layout(dimensions: int) -> np.dtype[np.void]:
    """A quarter of the size of floats, several times quicker to scan, and within 0.003 of their cosine."""
    return np.dtype([("scale", "<f4"), ("steps", "i1", (dimensions,))])


def _quantised(vectors: Floats) -> NDArray[np.void]:
    rows = np.empty(len(vectors), _layout(vectors.shape[1]))
    rows["scale"] = np.maximum(np.abs(vectors).max(1), 1e-12) / 127
    rows["steps"] = np.rint(vectors / rows["scale"][:, None])
    return rows


def packed(vectors: list[Floats]) -> bytes:
    """One passage's vectors as they are stored."""
    return _quantised(np.array(vectors)).tobytes()


class _Block:
    def __init__(self, dimensions: int) -> None:
        self.steps = np.empty((_BLOCK_ROWS, dimensions), np.int8)
        self.scale = np.empty(_BLOCK_ROWS, np.float32)
        self.passage = np.empty(_BLOCK_ROWS, np.intp)


class Matrix:
    """One thread appends while others scan."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._blocks: list[_Block] = []
        # Passages and rows, in one value so that a scan never sees one without the other.
        self._size = (0, 0)

    @property
    def passages(self) -> int:
        return self._size[0]

    def append(self, stored: list[bytes]) -> None:
        (passages, filled), layout = self._size, _layout(self._dimensions)
        rows = np.frombuffer(b"".join(stored), layout)
        counts = np.array([len(each) // layout.itemsize for each in stored], np.intp)
        owners = np.repeat(np.arange(passages, passages + len(stored)), counts)
        while len(rows):
            if not (start := filled % _BLOCK_ROWS):
                self._blocks.append(_Block(self._dimensions))
            block, taken = self._blocks[-1], min(len(rows), _BLOCK_ROWS - start)
            place = slice(start, start + taken)
            block.steps[place], block.scale[place] = rows["steps"][:taken], rows["scale"][:taken]
            block.passage[place] = owners[:taken]
            rows, owners, filled = rows[taken:], owners[taken:], filled + taken
        self._size = (passages + len(stored), filled)

    def cosines(self, vector: Floats) -> Floats:
        """By passage, and never below 0."""
        (passages, filled), [(scale, steps)] = self._size, _quantised(vector[None])
        best = np.zeros(passages, np.float32)
        for start, block in zip(range(0, filled, _BLOCK_ROWS), self._blocks, strict=False):
            held = slice(min(filled - start, _BLOCK_ROWS))
            products = np.asarray(numkong.cdist(steps[None], block.steps[held], metric="dot", out_dtype="float32"))
            np.maximum.at(best, block.passage[held], products.ravel() * block.scale[held])
        best *= scale
        return best
