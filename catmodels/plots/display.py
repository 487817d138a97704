"""Figures, tables and source code as notebook outputs that also read well on the site."""

import base64
import inspect
import io
import textwrap
from collections.abc import Callable
from html import escape

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

SCREEN_PIXELS_PER_INCH = 96
IMAGE_PIXELS_PER_INCH = 168


def image_url(figure: Figure) -> str:
    """Return a figure as a data URL, and close it so that Jupyter does not show it again."""
    image = io.BytesIO()
    plt.close(figure)
    figure.savefig(
        image,
        format="webp",
        dpi=IMAGE_PIXELS_PER_INCH,
        facecolor="white",
        pil_kwargs={"lossless": True, "method": 1, "quality": 25},
    )
    return "data:image/webp;base64," + base64.b64encode(image.getvalue()).decode()


def image_html(figure: Figure, alt: str) -> str:
    """Return a figure as an `img` element that shrinks to fit a narrow screen."""
    if not alt.strip():
        raise ValueError("alt must describe the figure for readers who cannot see it")
    width = round(figure.get_figwidth() * SCREEN_PIXELS_PER_INCH)
    return (
        f'<img src="{image_url(figure)}" alt="{escape(alt)}" width="{width}" '
        'style="max-width:100%;height:auto">'
    )


def caption_html(caption: str) -> str:
    """Return a caption as HTML. It is plain text: markup and dollar signs show as typed."""
    return (
        '<figcaption class="mathjax_ignore" style="max-width:48em;margin-top:6px;line-height:1.45">'
        f"{escape(caption)}</figcaption>"
    )


def figure_html(content: str) -> str:
    """Wrap a picture or table, with its caption, in the element that the site styles."""
    return f'<figure class="catmodels" style="margin:8px 0">{content}</figure>'


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Display a figure with a caption, and with `alt` text for readers who cannot see it."""
    html = figure_html(image_html(figure, alt) + caption_html(caption))
    display({"text/html": html, "text/plain": caption}, raw=True)


def table(frame: pd.DataFrame | pd.Series, *, caption: str, decimals: int | None = None) -> None:
    """Display a whole table with a caption, rounded to `decimals` places if that is given.

    An index that only numbers the rows is left out, and a wide table scrolls sideways.
    """
    frame = pd.DataFrame(frame if decimals is None else frame.round(decimals))
    if all(frame.index.names) and frame.columns.names == [None]:
        # As ordinary columns, a named index needs no header row of its own.
        frame = frame.reset_index(allow_duplicates=True)
    only_numbers_rows = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    cells = frame.to_html(index=not only_numbers_rows, border=0, na_rep="\N{EN DASH}")
    scroller = f'<div tabindex="0" style="overflow-x:auto">{cells}</div>'
    html = figure_html(scroller + caption_html(caption))
    display({"text/html": html, "text/plain": caption}, raw=True)


def source(*functions: Callable[..., object]) -> None:
    """Display the source code of functions or classes, compiled ones included."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(function)) for function in functions)
    display({"text/markdown": f"````python\n{code}````", "text/plain": code}, raw=True)
