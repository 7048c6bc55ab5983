"""`chainlab serve`."""

import ipaddress
import os
import socket
import sys
from collections.abc import Sequence

from chainlab.cli.parsing import (
    Parser,
    add_device_option,
    add_model_argument,
    add_second_pass_option,
    add_trust_option,
    positive_int,
)
from chainlab.errors import ChainlabError, require_extra

TOKEN_VARIABLE = "CHAINLAB_TOKEN"
_VOSKS_PORT = 2700


def main(arguments: Sequence[str]) -> int:
    given = _parser().parse_args(arguments)
    require_extra("serve", "starlette", "uvicorn", "python_multipart", "websockets")
    import uvicorn

    from chainlab.recognition.recognizer import Recognizer
    from chainlab.serving.app import make_app
    from chainlab.serving.limits import MAX_MESSAGE_BYTES, Limits

    token = os.environ.get(TOKEN_VARIABLE) or None
    with _listening(given.host, given.port, has_token=bool(token)) as listener:
        options = {name: getattr(given, name) for name in ("device", "second_pass", "trust_code")}
        recognizer = Recognizer.load(given.model, threads=1, **options)
        limits = Limits(given.max_megabytes, given.max_minutes, given.max_requests)
        # No access log, as an address may hold the token.
        config = uvicorn.Config(
            make_app(recognizer, limits, token),
            log_level="warning",
            access_log=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            timeout_graceful_shutdown=5,
        )
        host, port = listener.getsockname()[:2]
        print(
            f"listening on http://{f'[{host}]' if ':' in host else host}:{port}",
            file=sys.stderr,
            flush=True,
        )
        uvicorn.Server(config).run([listener])
    return 0


def _listening(host: str, port: int, has_token: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_token or ipaddress.ip_address(address[0]).is_loopback):
            raise ChainlabError(
                f"other machines can reach {host}, so it needs a token; put a long random one in "
                f"{TOKEN_VARIABLE}, and give it to clients as their API key"
            )
        return socket.create_server(address, family=family)
    except (OSError, OverflowError) as error:
        raise ChainlabError(
            f"cannot listen on {host}:{port} ({error}); check --host and --port"
        ) from None


def _parser() -> Parser:
    parser = Parser(
        "chainlab serve",
        "Answer OpenAI's /v1/audio/transcriptions, and vosk-server's WebSocket at /. On any "
        f"address but loopback, clients need the token that is in {TOKEN_VARIABLE}.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("--host", default="127.0.0.1", help="default: %(default)s")
    add(
        "--port",
        type=int,
        default=_VOSKS_PORT,
        metavar="N",
        help="default: %(default)s; 0 takes a free one",
    )
    for name, default, meaning in (
        ("megabytes", 25, "of an uploaded file"),
        ("minutes", 60, "of an uploaded recording"),
        ("requests", 32, "uploads and streams at once"),
    ):
        add(
            f"--max-{name}",
            type=positive_int,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
    add_second_pass_option(parser)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
