"""Progress bars that show to a person, and stay out of logs and built pages."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(progress: bool | None, **options: Any) -> Any:
    """A bar that appears once work has taken two seconds, and vanishes when it is done."""
    shown = _is_watched() if progress is None else progress
    return tqdm(disable=not shown, delay=2, leave=False, **options)


def _is_watched() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        # A notebook that a person runs may ask for input. One that a program runs may not.
        return bool(shell.kernel.get_parent().get("content", {}).get("allow_stdin"))  # type: ignore[union-attr]
    return sys.stderr is not None and sys.stderr.isatty()
