"""Knowledge files for tests."""

from pathlib import Path

from hetergraph.knowledge.reading import read_facts


def facts(folder: Path, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_facts([path]))


def texts(folder, name, content):
    return [fact.text for fact in facts(folder, name, content)]


def placed(folder, name, content):
    """Each triple, with its origin as seen from the folder."""
    sources = [source for fact in facts(folder, name, content) for source in fact.sources]
    return [(*triple, source.origin.removeprefix(f"{folder}/")) for source in sources for triple in [source.triple]]
