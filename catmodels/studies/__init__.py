"""Published experiments, each with its design, its summaries and what people did."""

from catmodels.studies import shepard

__all__ = ["shepard"]
