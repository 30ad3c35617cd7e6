"""The HTTP server. `api` puts it together, and `docs/serving.md` is its manual."""
