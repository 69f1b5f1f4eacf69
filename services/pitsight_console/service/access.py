"""AccessService."""

from pitsight.errors import InputError
from pitsight.service.guard import Call
from pitsight.service.paging import page
from pitsight.store import Store
from pitsight.tokens import Role, Token, Tokens
from pitsight.v1 import access_pb2 as pb

ROLES: dict[int, Role] = {pb.ROLE_VEHICLE: "vehicle", pb.ROLE_OPERATOR: "operator"}


class Access:
    def __init__(self, store: Store) -> None:
        self._tokens = Tokens(store)

    def create_token(self, request: pb.CreateTokenRequest, call: Call) -> pb.CreateTokenResponse:
        if request.role not in ROLES:
            raise InputError("Give the token's role: vehicle or operator.")
        token = Token(name=request.name, role=ROLES[request.role], secret_sha256=request.secret_sha256)
        return pb.CreateTokenResponse(token=_message(self._tokens.add(token)))

    def list_tokens(self, request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
        by_name = {key.split("/")[1]: key for key in self._tokens.stored_keys()}
        names, following = page(list(by_name), request.page_size, request.page_token)
        tokens = self._tokens.read([by_name[name] for name in names])
        return pb.ListTokensResponse(tokens=map(_message, tokens), next_page_token=following)

    def revoke_token(self, request: pb.RevokeTokenRequest, call: Call) -> pb.RevokeTokenResponse:
        self._tokens.revoke(request.name)
        return pb.RevokeTokenResponse()

    async def get_caller(self, request: pb.GetCallerRequest, call: Call) -> pb.GetCallerResponse:
        return pb.GetCallerResponse(token=_message(call.caller))


def _message(token: Token) -> pb.Token:
    message = pb.Token(name=token.name, role=pb.Role.Value(f"ROLE_{token.role.upper()}"))
    message.create_time.FromDatetime(token.created)
    return message
