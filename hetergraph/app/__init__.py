"""The hetergraph command."""
