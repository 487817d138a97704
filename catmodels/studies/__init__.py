"""Published experiments, each with its design, its summaries and what people did."""

from catmodels.studies import erickson_kruschke, johansen_palmeri, shepard, two_accounts

__all__ = ["erickson_kruschke", "johansen_palmeri", "shepard", "two_accounts"]
