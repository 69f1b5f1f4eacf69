"""gRPC: what clients need, and in `pitsight.service` what servers do."""
