"""Single blasted rocks, filmed from all round against white."""
