"""How attachments appear in a message's text."""

import re

SIGNED_LINK = re.compile(
    r"(https://(?:[\w.-]*\.slack\.com/files[\w-]*|slack-files\.com|(?:cdn|media)\.discordapp\.(?:com|net))/[^\s?]*)"
    r"\?[^\s)>|]*"
)


def placeholder(*names: str) -> str:
    """The text of a message that holds only attachments, each given by its kind, name or link."""
    return " ".join(f"[{name.partition('?')[0].rpartition('/')[2]}]" for name in names or ["media"])


def without_tokens(text: str) -> str:
    """Links to uploaded files carry an access token in their query."""
    return SIGNED_LINK.sub(r"\1", text) if "https://" in text else text
