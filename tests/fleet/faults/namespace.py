"""A network namespace whose only way out is one listening socket, and whose link can be taken down."""

import fcntl
import socket
import struct
import subprocess
import sys

_SET_INTERFACE_FLAGS = 0x8914


class Namespace:
    """It lives in a user namespace of its own, so it needs no privilege and changes nothing on the host."""

    def __init__(self):
        self._control, theirs = socket.socketpair()
        with theirs:
            command = ["unshare", "--map-root-user", "--net", sys.executable, "-I", "-S", __file__]
            self._keeper = subprocess.Popen(command, stdin=theirs)
        _, descriptors, *_ = socket.recv_fds(self._control, 1, 1)
        assert descriptors, "This machine does not let `unshare` make a network namespace."
        self.listener = socket.socket(fileno=descriptors[0])
        self.enter = ["nsenter", f"--target={self._keeper.pid}", "--user", "--net", "--preserve-credentials"]

    def set_link(self, up):
        """While it is down, packets are lost and neither end is told."""
        self._control.sendall(bytes([up]))
        self._control.recv(1)

    def close(self):
        self._control.close()
        self._keeper.wait()


def _keep():
    def set_link(up):
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", up))

    control = socket.socket(fileno=0)
    set_link(True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(control, [b"."], [listener.fileno()])
    while order := control.recv(1):
        set_link(order[0])
        control.sendall(b".")


if __name__ == "__main__":
    _keep()
