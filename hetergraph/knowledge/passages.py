"""Cutting a document's blocks into sentences, and gathering those into short passages."""


def sentences(text: str) -> list[str]:
    return [text.strip()] if text.strip() else []
