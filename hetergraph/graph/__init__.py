"""The conversation as a graph: three node types and six relations."""
