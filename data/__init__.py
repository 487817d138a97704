"""Published figures as CSV files. See docs/data.md for their sources."""
