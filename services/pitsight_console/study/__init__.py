"""Studies: variants × seeds × test sets, as one table and one plot."""
