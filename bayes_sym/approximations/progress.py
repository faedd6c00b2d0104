"""A progress bar that appears only once a computation has taken long."""

from typing import Any

from tqdm import tqdm

PATIENCE = 3  # seconds


def progress(total: int, unit: str) -> Any:
    return tqdm(total=total, unit=f" {unit}", delay=PATIENCE, mininterval=1, leave=False)
