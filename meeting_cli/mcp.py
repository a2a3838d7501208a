"""`meeting mcp`: the MCP server."""

import os
from importlib.util import find_spec

import click

from meeting_api import UserError


@click.command()
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="The folder that holds the discussions, and that paths are relative to.",
)
def mcp(cwd: str) -> None:
    """Serve discussions to an MCP client, on standard input and output."""
    if not find_spec("mcp"):
        raise UserError("`meeting mcp` needs the extra `mcp`. In the checkout: pip install '.[mcp]'")
    from meeting_mcp import serve

    os.chdir(cwd)
    serve()
