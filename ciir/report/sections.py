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
