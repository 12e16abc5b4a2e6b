"""The named recipes."""

from ciir.errors import unknown
from ciir.recipes.settings import (
    AlignmentSettings,
    AttachedStage,
    ClassifierStage,
    DataSettings,
    EmbeddingStage,
    JointSettings,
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
    "JointSettings",
    "Recipe",
    "Stage",
    "for_demo",
    "get_recipe",
]

NARROW = (16, 32, 64)
_DRAWING = {"channels": NARROW, "shortcut": 1, "similarity_weight": 0.3, "full_size": 20_000}

PAPER = Recipe(
    name="paper",
    private=EmbeddingStage(steps=800, channels=NARROW),
    unified=UnifiedStage(steps=500),
    receiver=ReceiverStage(steps=1200),
    router=ClassifierStage(steps=1200, channels=NARROW),
    attached_router=ClassifierStage(steps=2000),
    attached_latent=AttachedStage(steps=1200, channels=NARROW),
    critic=ClassifierStage(steps=1500, channels=NARROW),
    write_adapter=WriteAdapterStage(steps=300),
    read_adapter=Stage(steps=300),
    fixed_vectors=Stage(steps=300),
    expansion=EmbeddingStage(steps=150, channels=NARROW, learning_rate=3e-3),
    judge=ClassifierStage(steps=2000, max_epochs=50),
)

ALIGNED = PAPER.replace(
    {
        "name": "aligned",
        "alignment.style": 6,
        "augmented_per_index": 2000,
        "attached_per_index": 1500,
        **{
            f"{stage}.{setting}": value
            for stage in ("private", "unified", "attached_latent", "receiver")
            for setting, value in _DRAWING.items()
        },
        "private.steps": 600,
        "unified.steps": 800,
        "unified.cross_targets": 0,
        "unified.index_weight": 0,
        "attached_latent.steps": 800,
        "attached_latent.index_weight": 0,
        "receiver.steps": 3500,
        "receiver.similarity_weight": 0.5,
        "receiver.learning_rate": 3e-3,
        "router.steps": 2000,
        "router.channels": (32, 64, 64),
        "attached_router.steps": 12000,
        "attached_router.full_size": 15_000,
        "attached_router.blocks": 2,
        "attached_router.channels": (32, 48, 64),
        "attached_router.weight_decay": 0.15,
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
    changes: dict[str, object] = {"augmented_per_index": min(recipe.augmented_per_index, 300)}
    for name, stage in vars(recipe).items():
        if isinstance(stage, Stage):
            changes |= {
                f"{name}.steps": min(stage.steps, 300),
                f"{name}.channels": (16, 32),
                f"{name}.blocks": 0,
                f"{name}.hidden": 128,
            }
    return recipe.replace(changes)
