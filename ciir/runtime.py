"""Devices, hosts and compilation: the only place that configures JAX."""

import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import jax

from ciir import __version__
from ciir.errors import CiirError
from ciir.files import cache_folder

_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "librosa")


def configure() -> None:
    """Set JAX up as the command line does. Call it before any other use of JAX."""
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # Each thread then runs its own program, where otherwise all would queue on one.
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def join_hosts() -> None:
    """Join the other processes of a job: a cluster that JAX knows, or the one that the environment names."""
    rank, count = (os.environ.get(name) for name in ("CIIR_PROCESS_ID", "CIIR_NUM_PROCESSES"))
    try:
        jax.distributed.initialize(
            num_processes=int(count) if count else None, process_id=int(rank) if rank else None
        )
    except ValueError as error:
        raise CiirError(
            f"Cannot join a job ({error}). Outside a cluster that JAX knows, set JAX_COORDINATOR_ADDRESS, "
            "CIIR_NUM_PROCESSES and CIIR_PROCESS_ID."
        ) from error


def is_primary() -> bool:
    """Whether this is the one process that writes files."""
    return jax.process_index() == 0


def parallel_tasks() -> int:
    """How many independent tasks to run at once."""
    if jax.device_count() > 1:
        return 1  # programs that span devices deadlock unless all devices start them in one order
    return min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def environment() -> dict[str, Any]:
    """What figures and timings depend on, besides the settings and the data."""
    device = jax.devices()[0]
    on_cpu = device.platform == "cpu"
    products = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
    products = products or {"gpu": "tensorfloat32", "tpu": "bfloat16"}.get(device.platform, "float32")
    return {
        "device": f"CPU ({_processor()}, {os.cpu_count()} cores)" if on_cpu else device.device_kind,
        "devices": jax.device_count(),
        "processes": jax.process_count(),
        "precision": f"float32, with {products} products",
        "python": platform.python_version(),
        "libraries": {"ciir": __version__}
        | {p.name: p.version for p in metadata.distributions() if p.name in _LIBRARIES},
    }


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    return next((line.split(":")[1].strip() for line in lines if "model name" in line), platform.machine())
