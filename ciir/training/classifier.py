"""Stage 4: classifiers of one dataset. Routers, critics and judges differ in their split."""

from dataclasses import replace

from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.data.splits import Split
from ciir.losses import cross_entropy
from ciir.nn.networks import Classifier
from ciir.recipes import ClassifierStage
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer


def classifier_loss(classifier: Classifier, batch: Batch, smoothing: float, key: PRNGKeyArray) -> Array:
    return cross_entropy(classifier(batch["x"])[0], batch["address"], smoothing)


def classifier_job(
    trainer: Trainer, role: str, dataset: Dataset, split: Split, stage: ClassifierStage
) -> Job:
    name = f"{role}.{dataset.name}"
    if len(dataset.modality.shape) == 1:
        stage = replace(stage, weight_decay=stage.flat_weight_decay)
    classifier = trainer.build(
        name, stage, Classifier, **dataset.sizes, keeps_level=dataset.modality.keeps_level
    )
    rows = Rows({"x": split.x, "address": split.labels}, dataset.modality.augmentation)
    return Job(name, stage, classifier, classifier_loss, rows, stage.smoothing)
