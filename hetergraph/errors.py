"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message names the cause, the place and the remedy."""


def unknown(kind: str, value: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the `known` ones, with the nearest of them."""
    folded = {name.casefold(): name for name in known}
    nearest = [folded[name] for name in get_close_matches(value.casefold(), folded, n=5, cutoff=0)]
    advice = f" The nearest are: {', '.join(nearest)}." if nearest else ""
    return InputError(f"There is no {kind} {value!r}.{advice}")
