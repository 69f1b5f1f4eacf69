"""Who may call a server. The store holds only a digest of each token's secret."""

import hashlib
import re
import secrets
from contextlib import suppress
from typing import Literal

from pitsight.errors import ConflictError, InputError, NotFoundError, TakenError
from pitsight.items import Versioned, checked_name
from pitsight.store import Store, json_keys

Role = Literal["vehicle", "operator"]


class Token(Versioned):
    name: str
    role: Role
    secret_sha256: str = ""


def new_secret() -> str:
    return f"pit_{secrets.token_urlsafe(32)}"


def secret_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    def stored_keys(self) -> list[str]:
        return json_keys(self._store, "tokens")

    def read(self, keys: list[str]) -> list[Token]:
        """Those that have not been revoked meanwhile."""
        tokens = []
        for key in keys:
            with suppress(NotFoundError):
                tokens.append(Token.from_bytes(self._store.get(key), key))
        return tokens

    def add(self, token: Token) -> Token:
        """Adding the same token again changes nothing."""
        if not re.fullmatch("[0-9a-f]{64}", token.secret_sha256):
            raise InputError("Give the secret's SHA-256 as 64 lower-case hex digits.")
        key = f"tokens/{checked_name(token.name)}/{token.secret_sha256}.json"
        with self._store.lock("tokens"):
            same_name = self._store.keys(f"tokens/{token.name}")
            if same_name not in ([], [key]):
                raise TakenError(f"A token named '{token.name}' exists; revoke it, or choose another name.")
            with suppress(ConflictError):
                self._store.put_new(key, token.to_bytes())
            return self.read([key])[0]

    def revoke(self, name: str) -> None:
        if not self._store.keys(f"tokens/{checked_name(name)}"):
            raise NotFoundError(f"No token is named '{name}'; see `pitsight tokens list`.")
        self._store.delete(f"tokens/{name}")
