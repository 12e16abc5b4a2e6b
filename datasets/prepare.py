"""Download and prepare the six public sets, and print their splits: python datasets/prepare.py [DATA]"""

import sys

import ciir

corpus = ciir.public_corpus(*sys.argv[1:2])
for dataset in (*corpus.connected, corpus.coded):
    sizes = ", ".join(f"{name} {len(split):,}" for name, split in dataset.splits.items())
    print(f"{dataset.name}: {len(dataset.classes)} classes of shape {dataset.modality.shape}; {sizes}")
