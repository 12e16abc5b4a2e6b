"""Spaces of earlier formats, brought to the current one as they are loaded."""

from typing import Any

import numpy as np


def from_format_1(manifest: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Format 1 normalized every sample, and had one sign of strangeness: the distance from the class."""
    for dataset in manifest["datasets"]:
        modality, calibration = dataset["modality"], dataset["calibration"]
        modality |= {"normalize": True} if modality["kind"] == "audio" else {"keeps_level": False}
        added = {
            "offsets": np.zeros(len(dataset["classes"])),
            "mean": np.zeros(size := np.prod(manifest["networks"][dataset["wiring"]["router"]]["shape"])),
            "axes": np.zeros((size, 0)),
            "deviations": np.zeros(0),
            "least_contrast": 0,
            "typical": np.full(4, np.log(arrays[calibration.pop("radius")] + 1e-6)),
            "weights": (1, 0, 0, 0),
            "limit": 0,
        }
        for field, value in added.items():
            calibration[field] = f"{dataset['name']}/calibration/{field}"
            arrays[calibration[field]] = np.asarray(value, np.float32)
