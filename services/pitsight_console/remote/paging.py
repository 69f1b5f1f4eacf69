"""Reading a paged list to its end."""

from collections.abc import Iterator
from typing import Any

from pitsight.rpc.connection import Connection


def pages(connection: Connection, method: Any, request: Any) -> Iterator[Any]:
    while True:
        page = connection.call(method, request)
        yield page
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token
