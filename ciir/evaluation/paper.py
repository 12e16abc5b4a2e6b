"""The figures of Kim and Wallraven (arXiv:2610.23151v1), by the key of the row that they stand beside."""

import dataclasses

from ciir.results import MEAN, Row

_SPELLED = {"mnist": (100, 100), "fashion_mnist": (80, 64), "fsdd": (40, 16), "sign_mnist": (10, 1)}
FIGURES: dict[tuple[str, str, str, str, str], float] = {
    ("realization", "ARA", MEAN, MEAN, "input-dependent"): 94.68,
    ("realization", "ARA", "mnist", "mnist", "input-dependent"): 98.6,
    ("realization", "ARA", "fsdd", "fsdd", "input-dependent"): 89.1,
    ("substitution", "ARA", MEAN, MEAN, "unsubstituted"): 95.1,
    ("substitution", "ARA", MEAN, MEAN, "another sample"): 94.7,
    ("substitution", "original retained", MEAN, MEAN, "another sample"): 0.2,
    ("substitution", "ARA", MEAN, MEAN, "zero vector"): 10.0,
    ("substitution", "ARA", MEAN, MEAN, "random vector"): 10.3,
    ("private_decoders", "SSIM", MEAN, MEAN, "input-dependent"): 0.5278,
    ("private_decoders", "SSIM", MEAN, MEAN, "own prototypes"): 0.4927,
    ("private_decoders", "L1", MEAN, MEAN, "input-dependent"): 0.1132,
    ("private_decoders", "L1", MEAN, MEAN, "own prototypes"): 0.1341,
    ("private_decoders", "diversity retention", MEAN, MEAN, "input-dependent"): 19.2,
    ("private_decoders", "diversity retention", MEAN, MEAN, "own prototypes"): 0,
    ("fixed_vectors", "ARA", "mnist", "mnist", "CIIR"): 98.6,
    ("fixed_vectors", "ARA", "mnist", "mnist", "FV-FR"): 77.0,
    ("fixed_vectors", "ARA", "mnist", "mnist", "FV-TR"): 84.0,
    ("transfer", "end-to-end", "mnist", "svhn", "label-free"): 90.24,
    ("transfer", "end-to-end", "svhn", "mnist", "label-free"): 82.29,
    # The paper's is Inception FID, with 19.66 for real against real, so the two are not comparable.
    ("transfer", "Fréchet distance (judge features)", "mnist", "svhn", "label-free"): 62.50,
    ("interventions", "ARA", "mnist", "svhn", "correct prototype"): 99.18,
    ("interventions", "ARA", "svhn", "mnist", "correct prototype"): 100,
    ("interventions", "ARA", "mnist", "svhn", "permuted prototype"): 99.02,
    ("interventions", "SSIM", "mnist", "svhn", "against a real sample of the class"): 0.8017,
    **{
        ("codes", "round-trip recovery", "cifar100", "", kind): 100 for kind in ("arithmetic", "hierarchical")
    },
    **{("codes", "collisions", "cifar100", "", kind): 0 for kind in ("arithmetic", "hierarchical")},
    ("codes", "prefix consistency", "cifar100", "", "hierarchical"): 100,
    **{
        ("spelling", metric, "cifar100", receiver, "arithmetic, prototypes"): value
        for receiver, values in _SPELLED.items()
        for metric, value in zip(("ARA", "CRA"), values, strict=True)
    },
    ("expansion", "ARA", "cifar100", "", "best receiver"): 45.4,
    ("expansion", "CRA", "cifar100", "", "best receiver"): 20.0,
}


def beside_paper(row: Row) -> Row:
    return dataclasses.replace(row, paper=FIGURES.get(row.key))
