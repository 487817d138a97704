"""Showing a widget that needs a kernel, and what stands in for it where none runs."""

import ipywidgets
from IPython.display import display

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# A saved widget outlives its kernel, and JupyterLab then writes "model not found" in its place.
_ORPHAN = ".jp-OutputArea:has(.catmodels-live) .jp-OutputArea-output.lm-Panel:not(:has(*))"
_IF_ORPHANED = f"""<style class="catmodels-live">
{_ORPHAN} {{ font-size: 0 }}
{_ORPHAN}::after {{
  content: "Run the cells down to this one to bring back its controls.";
  font-size: var(--jp-content-font-size1);
}}
</style>"""


def show_live(widget: ipywidgets.DOMWidget, html: str, text: str) -> None:
    """Display a widget in Jupyter, `html` on a web page, and `text` anywhere else."""
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({WIDGET_VIEW: view, "text/html": html, "text/plain": text}, raw=True)
    display({"text/html": _IF_ORPHANED, "text/plain": ""}, raw=True)
