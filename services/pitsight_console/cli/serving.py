"""The commands that run a server, fill it, and decide what it serves to whom."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pitsight.errors import InputError, NotFoundError, TakenError
from pitsight_console.cli.output import AsJson, local_time, print_table, watched_workspace

if TYPE_CHECKING:
    from pitsight_console.remote import Server

app = typer.Typer()
tokens = typer.Typer(help="Create, list or revoke a server's tokens.", no_args_is_help=True)
app.add_typer(tokens, name="tokens")


def _pem(help_text: str, variable: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = Option(
        help=help_text, envvar=variable, exists=True, dir_okay=False, resolve_path=True
    )
    return option


def _server() -> "Server":
    from pitsight_console.remote import Server

    return Server()


@app.command()
def up(
    port: Annotated[int, Option(min=1, max=65534, help="The one gRPC port for users and vehicles.")] = 8470,
    dashboard_port: Annotated[
        int | None, Option(min=1, max=65535, help="For browsers.  [default: the next after --port]")
    ] = None,
    host: Annotated[
        str, Option(help="Any other than loopback needs TLS, and every caller a token.")
    ] = "127.0.0.1",
    triton: Annotated[bool, Option(help="Without Triton, the gateway predicts.")] = True,
    workers: Annotated[int, Option(min=1, max=8, help="For each queue. Training gets one more.")] = 1,
    tls_cert: Annotated[Path | None, _pem("The server's certificate chain.", "PITSIGHT_TLS_CERT")] = None,
    tls_key: Annotated[Path | None, _pem("Its private key.", "PITSIGHT_TLS_KEY")] = None,
    client_ca: Annotated[
        Path | None, _pem("Require client certificates that it signed.", "PITSIGHT_CLIENT_CA")
    ] = None,
) -> None:
    """Run the whole system on this machine, installing what is missing."""
    from pitsight.settings import home
    from pitsight_console.up import system
    from pitsight_console.up.components import Options

    options = Options(host, port, dashboard_port or port + 1, triton, workers, tls_cert, tls_key, client_ca)
    system.up(home().absolute() / "server", options)


@app.command()
def check() -> None:
    """Run a small job and a detection through the server, and delete what they made."""
    from pitsight_console.check import check_server

    with _server() as server:
        print(check_server(server))


@app.command()
def push(
    names: Annotated[list[str] | None, Argument(help="Items of any kind.  [default: all]")] = None,
) -> None:
    """Copy the embedded workspace's items to the server. Run it again to resume."""
    from pitsight.items import KINDS
    from pitsight_console.embedded import Workspace

    workspace = Workspace()
    own = [
        item
        for kind in KINDS.values()
        for item in workspace.all(kind)
        if workspace.files(item) is workspace.store
    ]
    for name in names or ():
        if not any(name in (item.name, item.reference) for item in own):
            raise NotFoundError(f"Nothing in {workspace.store.root} is named '{name}'.")
    if not own:
        raise InputError(f"{workspace.store.root} has nothing to push; set PITSIGHT_HOME to the workspace.")
    server, promoted, clashed = _server(), workspace.promoted(), False
    for item in (item for item in own if not names or {item.name, item.reference} & set(names)):
        try:
            done = "Pushed" if server.push(workspace, item) else "The server already has"
        except TakenError:
            clashed = True
            typer.echo(
                f"Error: the server has or had another {item.kind} '{item.reference}'; left out.", err=True
            )
            continue
        hint = f" To serve it, run `pitsight promote {item.reference}`." * (item.reference in promoted)
        print(f"{done} {item.kind} {item.reference}.{hint}", flush=True)
    raise typer.Exit(int(clashed))


@app.command()
def promote(
    model: Annotated[str, Argument(help="NAME:3")],
    dataset: Annotated[
        str | None, Option(help="Compare on its test split.  [default: the models' own]")
    ] = None,
    force: Annotated[bool, Option("--force", help="Skip the comparison with the promoted version.")] = False,
) -> None:
    """Give vehicles this version, unless it scores below the one that they get now."""
    with watched_workspace() as workspace:
        promotion = workspace.promote(model, dataset=dataset, force=force)
    for entry in promotion.comparisons:
        print(
            f"Mean AP on the test split of {entry.dataset}: {entry.score:.2f}, "
            f"against {entry.current_score:.2f} before."
        )
    print(f"Vehicles now get {promotion.model.reference}.")


@app.command()
def rollback(
    name: str,
    force: Annotated[bool, Option("--force", help="Even if vehicles are then left with no version.")] = False,
) -> None:
    """Undo a model's last promotion."""
    with watched_workspace() as workspace:
        model = workspace.rollback(name, force=force)
    print(f"Vehicles now get {model.reference if model else f'no version of {name}'}.")


@tokens.command("create")
def create_token(name: str, role: Annotated[str, Option(help="vehicle or operator.")] = "vehicle") -> None:
    """Print a new token's secret. It cannot be shown again."""
    print(_server().tokens.create(name, role))


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    found = _server().tokens.all()
    if as_json:
        print(
            "".join(f"{token.model_dump_json(include={'name', 'role', 'created'})}\n" for token in found),
            end="",
        )
    else:
        print_table(
            ["name", "role", "created"], ([token.name, token.role, local_time(token)] for token in found)
        )


@tokens.command("revoke")
def revoke_token(name: str) -> None:
    """End a token's use, open streams included, within two seconds."""
    _server().tokens.revoke(name)
    print(f"Revoked {name}.")
