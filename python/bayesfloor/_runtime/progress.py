"""A progress bar that imports tqdm and appears only after `DELAY_SECONDS`."""

import sys
import time
import warnings
from typing import Any, Self

DELAY_SECONDS = 2.0


class ProgressBar:
    """A context manager that is called with the completed fraction of the work.

    `enabled=None` shows it on a terminal or in a notebook, and hides it otherwise.
    """

    __slots__ = ("_bar", "_enabled", "_label", "_start_time")

    def __init__(self, label: str, enabled: bool | None) -> None:
        self._label, self._enabled = label, enabled
        self._start_time = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, fraction: float) -> None:
        if self._bar is not None:
            self._bar.update(fraction - self._bar.n)
        elif time.monotonic() - self._start_time >= DELAY_SECONDS and self._is_enabled():
            self._bar = self._create_bar(fraction)

    def _is_enabled(self) -> bool:
        if self._enabled is not None:
            return self._enabled
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())

    def _create_bar(self, fraction: float) -> Any:
        with warnings.catch_warnings():
            # A notebook without widgets gets a text bar, which needs no warning.
            warnings.filterwarnings("ignore", "IProgress not found")
            from tqdm.auto import tqdm
        from tqdm.std import TqdmDefaultWriteLock

        # tqdm's monitor thread would outlive the call.
        unmonitored: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
        # The default lock adds a multiprocessing lock to this one, which fixes the start method.
        unmonitored.set_lock(TqdmDefaultWriteLock.th_lock)
        layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
        return unmonitored(
            desc=self._label,
            total=1.0,
            initial=fraction,
            leave=False,
            bar_format=layout,
            miniters=0,
        )
