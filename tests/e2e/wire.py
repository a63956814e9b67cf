"""Speaking tapline.proto by hand."""

import uuid
from contextlib import contextmanager

import zmq

from harness import TIMEOUT

BEGIN = dict(run_begin=dict(package="wire"))
END = dict(end=dict(status="SUCCEEDED"))


def say(text, **fields):
    return dict(event=dict(description=text.encode()), **fields)


class Publisher:
    def __init__(self, pb, socket):
        self.pb, self.socket, self.run = pb, socket, str(uuid.uuid4())

    def ask(self, *frames):
        self.socket.send_multipart(frames)
        while (reply := self.receive()).HasField("control"):
            pass
        return reply

    def receive(self):
        """A host is sent a Control too when one of its runs ends, and has nothing left to flush."""
        assert self.socket.poll(TIMEOUT * 1000)
        reply = self.pb.Reply.FromString(self.socket.recv())
        if reply.control.HasField("flush"):
            done = self.pb.Request(done=dict(token=reply.control.token))
            self.socket.send(done.SerializeToString())
        return reply

    def send(self, first, *records, stream=1):
        envelope = dict(run=self.run, stream=stream, first_sequence=first, records=records)
        return self.ask(self.pb.Request(envelope=envelope).SerializeToString())


@contextmanager
def connected(pb, endpoint):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(endpoint)
        yield Publisher(pb, socket)
