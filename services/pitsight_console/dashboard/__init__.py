"""The pages for operators. They hold no password, and use the gRPC API with the operator's own token."""
