"""The downloads: a report, CSV files, a script and a notebook."""
