"""The report's sections in order: each table's title, and what a reader needs to judge it."""

from typing import NamedTuple


class Section(NamedTuple):
    title: str
    note: str


SECTIONS = {
    "real_data": Section(
        "Judges and routers on real test data",
        "A judge learns from its own split and takes no part in the space. Its accuracy is the ceiling "
        "given for ARA, which outputs tidier than real samples can exceed.",
    ),
    "realization": Section(
        "Label-free receivers",
        "ARA is the share of outputs in which the judge sees the requested address. Ten fixed pictures "
        "would score 100, so read it with the diversity and the routed ARA. Means cover the base. For "
        "distances, the ceiling is real data's own figure. Under alignment, a sample that its router doubts "
        "at the requested address loses its detail, which raises ARA and lowers SSIM.",
    ),
    "substitution": Section(
        "Substitution",
        "The representation is replaced by one for another address. ARA then counts that address.",
    ),
    "private_decoders": Section(
        "Input-dependent representations against prototypes",
        "Both go through the frozen private decoders. The floor is the class-mean sample.",
    ),
    "fixed_vectors": Section(
        "Fixed vectors",
        "One learned vector for each address, with the receiver frozen (FR) or trained along (TR). Their "
        "figures rest on one output for each address.",
    ),
    "transfer": Section(
        "Transfer without labels",
        "The ceiling of end-to-end accuracy is the source's routing accuracy, and retention is their ratio. "
        "Only classes that the target has count. A pair is not measured without the data and judges of both. "
        "The paper's distance is an Inception FID, which is not comparable with ours.",
    ),
    "interventions": Section(
        "Interventions",
        "Known addresses select the prototypes, so these test the target's side alone. The paper does not "
        "say what its SSIM is taken against, so ours is not comparable.",
    ),
    "diversity": Section(
        "Accuracy against diversity",
        "Transfer from the address's prototype (0) to the input's full style (1, the default).",
    ),
    "sampling": Section("Sampling", "New outputs, drawn from each address with no input."),
    "doubt": Section(
        "Doubt",
        "The limit of familiarity lets 95% of validation samples pass. The floor for catching strangers is "
        "the share of real test samples that are caught. Calibration error is the mean gap between "
        "confidence and accuracy; its floor is that of always claiming certainty.",
    ),
    "retrieval": Section(
        "Retrieval across datasets",
        "Up to 1,000 test samples of one dataset query as many of another. The floor is a random ranking.",
    ),
    "matching": Section("Matching", "A held-out sample must find its own partner among 25 candidates."),
    "triplets": Section(
        "Hard triplets",
        "Mined once on the test samples themselves: one of an anchor's ten furthest positives, and one of "
        "its ten nearest negatives. The floor is a coin's. An embedding much like the samples is below it.",
    ),
    "probe": Section("Class-mean probe", "A test sample takes the class whose mean has the highest cosine."),
    "codes": Section("Class codes", "The floor is a code that gives every class the same word."),
    "spelling": Section(
        "Class codes through the receivers",
        "CRA is the share of classes whose whole code is realized. With prototypes, it rests on one output "
        "for each address and receiver. Sampled representations are the bank's.",
    ),
    "expansion": Section(
        "Expansion encoder (exploratory)",
        "It is told the class, so it could score 100 and ignore the image. The variation is that of the "
        "outputs for one class, as a share of real samples' variance.",
    ),
}

NOTICES = {
    "demo": "This is demo data: small built-in sets, mostly generated. It says nothing about the paper.",
    "public": "Our definitions and judges are not the authors', so comparing with the paper is indicative.",
    "tuning": "A tuning run: validation stands in for the test split, and the judges learned from train.",
}
