import numpy as np

from cairn.indexer.matrix import Matrix, packed


def test_a_passage_is_as_similar_as_its_best_vector_across_blocks():
    vectors = np.random.default_rng(1).normal(size=(7000, 3, 48)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    stored, matrix, query = [packed(list(three)) for three in vectors], Matrix(48), vectors[6000, 2]
    # The first has no vector, as when the model failed on it.
    for part in ([b""], [], stored[:5461], stored[5461:]):
        matrix.append(part)
    expected = np.maximum((vectors @ query).max(1), 0)
    assert np.abs(matrix.cosines(query) - [0, *expected]).max() < 0.01
