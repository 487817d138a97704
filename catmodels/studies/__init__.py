"""Published experiments, each with its design, its summaries and what people did."""

from catmodels.studies import erickson_kruschke, johansen_palmeri, shepard

__all__ = ["erickson_kruschke", "johansen_palmeri", "shepard"]
