"""Corpus readers, Lightning modules, recipes and metrics."""
