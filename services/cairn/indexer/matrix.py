"""One workspace's vectors in memory, in the order of its passages."""

import numpy as np

from cairn.memory.search.catalog import Floats

# Half the size on disk, and the same ranking.
STORED = np.dtype("<f2")
# In blocks, so that growing never copies it.
_BLOCK_ROWS = 8192


class Matrix:
    """One thread appends while others scan."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._blocks: list[Floats] = []
        self.rows = 0

    def append(self, stored: list[bytes]) -> None:
        vectors = np.frombuffer(b"".join(stored), STORED).reshape(len(stored), self._dimensions)
        while len(vectors):
            start = self.rows % _BLOCK_ROWS
            if not start:
                self._blocks.append(np.empty((_BLOCK_ROWS, self._dimensions), np.float32))
            taken, vectors = vectors[: _BLOCK_ROWS - start], vectors[_BLOCK_ROWS - start :]
            self._blocks[-1][start : start + len(taken)] = taken
            self.rows += len(taken)

    def cosines(self, vector: Floats) -> Floats:
        found = np.empty(self.rows, np.float32)
        for start, block in zip(range(0, len(found), _BLOCK_ROWS), self._blocks, strict=False):
            part = found[start : start + _BLOCK_ROWS]
            # Not a matrix product: BLAS would start threads that spin on the cores of the other roles.
            np.vecdot(block[: len(part)], vector, out=part)
        return found
