"""A server's tokens."""

from datetime import UTC

from pitsight.rpc.connection import Connection
from pitsight.settings import choose
from pitsight.tokens import Token, new_secret, secret_digest
from pitsight.v1 import access_pb2 as pb
from pitsight.v1.access_pb2_grpc import AccessServiceStub
from pitsight_console.remote.paging import pages

ROLES = {"vehicle": pb.ROLE_VEHICLE, "operator": pb.ROLE_OPERATOR}


class RemoteTokens:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, AccessServiceStub(connection.channel)

    def create(self, name: str, role: str = "vehicle") -> str:
        """Give the secret, which cannot be shown again."""
        secret = new_secret()
        request = pb.CreateTokenRequest(
            name=name, role=choose("role", role, ROLES), secret_sha256=secret_digest(secret)
        )
        self._connection.call(self._stub.CreateToken, request)
        return secret

    def all(self) -> list[Token]:
        names = {number: name for name, number in ROLES.items()}
        return [
            Token(name=token.name, role=names[token.role], created=token.create_time.ToDatetime(UTC))
            for page in pages(self._connection, self._stub.ListTokens, pb.ListTokensRequest())
            for token in page.tokens
        ]

    def own_name(self) -> str:
        """Raises unless this connection's token is an operator's."""
        return self._connection.call(self._stub.GetCaller, pb.GetCallerRequest()).token.name

    def revoke(self, name: str) -> None:
        self._connection.call(self._stub.RevokeToken, pb.RevokeTokenRequest(name=name))
