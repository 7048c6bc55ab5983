"""Hands one `call` to `call_server.py`, and ends with its status.

It is run by its path, with no site packages. It takes only the modules that Python has built in,
since importing `socket` would double its time.
"""

import _socket
import marshal
import os
import sys

if __name__ == "__main__":
    request, (answer, reply) = os.memfd_create("call"), os.pipe()
    os.write(request, marshal.dumps((sys.argv[1:], os.getcwd(), dict(os.environ))))  # noqa: PTH109
    files = b"".join(each.to_bytes(4, sys.byteorder) for each in (request, reply, 0, 1, 2))
    server = _socket.socket(fileno=int(os.environ["CHAINLAB_CALL_SOCKET"]))
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, files)])
    os.close(reply)
    try:
        sys.exit((os.read(answer, 1) or [1])[0])
    except KeyboardInterrupt:
        sys.exit(130)
