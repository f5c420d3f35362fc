"""What both ends of the link need of a socket."""

import zmq

# Plain integers: pyzmq's flag arithmetic and its `poll` each take longer than a send.
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
LAST_FRAME = int(zmq.DONTWAIT)
EARLIER_FRAME = int(zmq.DONTWAIT | zmq.SNDMORE)


def has_message(socket: "zmq.Socket[bytes]") -> bool:
    return bool(int(socket.get(_EVENTS)) & _READABLE)
