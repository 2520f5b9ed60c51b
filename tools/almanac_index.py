"""Index the names of the almanac and of the reference table, by their words and by their meaning.

python -m tools.almanac_index            # words.npy, in seconds
python -m tools.almanac_index --vectors  # vectors.npz too, in a minute or two
"""

import sys

import numpy as np

from fermi_mcts._facts.almanac import WORDS, almanac, keys_of, word_keys
from fermi_mcts._facts.embedder import Embedder, embedder_folder, normalised
from fermi_mcts._facts.places import topic_of
from fermi_mcts._facts.vectors import PROBE, VECTORS, indexed_names

DIMENSIONS = 192
"""Half of the embedder's, along its principal axes. They find as much as all do."""
STEP = 0.02


def by_key(names):
    keys, first = np.unique(keys_of(names), return_index=True)
    return keys, [names[each] for each in first]


def write_words():
    keys, names = by_key(almanac().names)
    np.save(WORDS, np.stack([keys, word_keys(names)]))
    almanac.cache_clear()


def write_vectors(embedder):
    keys, names = by_key(indexed_names())
    vectors = embedder.embed([topic_of(name) for name in names])
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, : -DIMENSIONS - 1 : -1].astype(np.float16)
    steps = np.round(normalised(vectors @ axes.astype(np.float32)) / STEP).astype(np.int8)
    probe = normalised(embedder.embed([PROBE]) @ axes)[0]
    np.savez_compressed(VECTORS, keys=keys, vectors=steps, axes=axes, probe=probe)


if __name__ == "__main__":
    write_words()
    if "--vectors" in sys.argv:
        write_vectors(Embedder(embedder_folder()))
