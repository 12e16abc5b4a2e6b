"""The named recipes."""

from ciir.errors import unknown
from ciir.recipes.settings import (
    AlignmentSettings,
    ClassifierStage,
    DataSettings,
    EmbeddingStage,
    IndexedStage,
    ReceiverStage,
    Recipe,
    Stage,
    UnifiedStage,
    WriteAdapterStage,
)

__all__ = [
    "ALIGNED",
    "PAPER",
    "RECIPES",
    "AlignmentSettings",
    "ClassifierStage",
    "DataSettings",
    "Recipe",
    "Stage",
    "for_demo",
    "get_recipe",
]

PAPER = Recipe(
    name="paper",
    private=EmbeddingStage(steps=800, channels=(16, 32, 64)),
    unified=UnifiedStage(steps=600),
    receiver=ReceiverStage(steps=1200),
    router=ClassifierStage(steps=1500, hidden=128, weight_decay=0.05, learning_rate=3e-3),
    attached_router=ClassifierStage(steps=3000, hidden=128, weight_decay=0.05, learning_rate=3e-3),
    attached_latent=IndexedStage(steps=1200),
    critic=ClassifierStage(steps=1000, hidden=128, weight_decay=0.05, learning_rate=3e-3),
    write_adapter=WriteAdapterStage(steps=400),
    read_adapter=Stage(steps=300),
    fixed_vectors=Stage(steps=300),
    expansion=EmbeddingStage(steps=150, channels=(16, 32, 64), learning_rate=3e-3),
    judge=ClassifierStage(steps=3000, max_epochs=50, hidden=128, weight_decay=0.05, learning_rate=3e-3),
)

ALIGNED = PAPER.replace(
    {
        "name": "aligned",
        "alignment.style": 10,
        "augmented_per_index": 2000,
        "attached_per_index": 1500,
        "private.steps": 1500,
        "unified.steps": 1500,
        "unified.cross_targets": 0,
        "unified.index_weight": 0,
        "attached_latent.index_weight": 0,
        "receiver.steps": 4000,
        "receiver.momentum": 0.7,
        "receiver.perceptual_weight": 0.03,
        "critic.channels": (16, 32, 64),
        "critic.steps": 1500,
        "alignment.doubt": 0.6,
        "receiver.similarity_weight": 0.1,
        "receiver.adversarial_weight": 0.01,
        "attached_router.steps": 8000,
        "attached_router.blocks": 1,
    }
)

RECIPES = {recipe.name: recipe for recipe in (PAPER, ALIGNED)}


def get_recipe(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    return RECIPES[recipe]


def for_demo(recipe: Recipe) -> Recipe:
    """The same recipe, with networks and schedules cut to the size of the demo's datasets."""
    changes: dict[str, object] = {}
    for name, stage in vars(recipe).items():
        if isinstance(stage, Stage):
            changes |= {
                f"{name}.steps": min(stage.steps, 400),
                f"{name}.channels": (16, 32),
                f"{name}.blocks": 0,
                f"{name}.hidden": 128,
            }
    return recipe.replace(changes)
