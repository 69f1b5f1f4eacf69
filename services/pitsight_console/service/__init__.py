"""The one address: it serves the catalog, jobs and tokens, and forwards the rest."""
