"""Networks, recipes, metrics and reports."""
