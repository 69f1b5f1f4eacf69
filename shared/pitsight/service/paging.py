"""Pages of a sorted list of keys. A token names the last key given, so deletions skip nothing."""

import base64
import bisect

from pitsight.errors import InputError

DEFAULT_SIZE, MAX_SIZE = 100, 1000


def page(keys: list[str], size: int, token: str) -> tuple[list[str], str]:
    """The keys of one page, and the token of the next."""
    if size < 0:
        raise InputError("The page_size must not be negative.")
    try:
        last = base64.b64decode(token, b"-_", validate=True).decode()
    except ValueError:
        raise InputError("The page_token is not one that this server gave; start again without it.") from None
    ordered = sorted(keys)
    start = bisect.bisect_right(ordered, last)
    end = start + min(size or DEFAULT_SIZE, MAX_SIZE)
    following = base64.urlsafe_b64encode(ordered[end - 1].encode()).decode() if end < len(ordered) else ""
    return ordered[start:end], following
