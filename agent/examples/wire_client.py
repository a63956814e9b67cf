"""Publishes a run with nothing of Tapline's but proto/tapline.proto.

    protoc -Iproto --python_out=. proto/tapline.proto
    tapline serve &
    PYTHONPATH=. python3 agent/examples/wire_client.py ENDPOINT   # as `tapline status` shows it
    tapline export wire cities
"""

import struct
import sys
import uuid

import tapline_pb2 as pb
import zmq

PATH, SCHEMA, TAP = 1, 1, 1  # keys: each need only be unique among its own kind


def main(endpoint: str) -> None:
    fields = [pb.Field(name="city", type=pb.TEXT), pb.Field(name="people", type=pb.INT)]
    columns = [
        pb.Column(values=b"OsloLimaAtlantis", offsets=struct.pack("<4i", 0, 4, 8, 16)),
        pb.Column(values=struct.pack("<3q", 717710, 10092000, 0), validity=bytes([0b011])),
    ]
    records = [
        pb.Record(run_begin=pb.RunBegin(package="wire")),
        pb.Record(event=pb.Event(type=pb.Event.INFORMATION, description=b"three cities")),
        pb.Record(path=pb.Path(key=PATH, source="cities")),
        pb.Record(schema=pb.Schema(key=SCHEMA, path=PATH, fields=fields)),
        pb.Record(tap=pb.Tap(key=TAP, path="cities")),
        pb.Record(rows=pb.Rows(path=PATH, tap=TAP, schema=SCHEMA, count=3, columns=columns)),
        pb.Record(end=pb.End(status=pb.SUCCEEDED)),
    ]
    envelope = pb.Envelope(run=str(uuid.uuid4()), stream=1, first_sequence=1, records=records)

    for _ in range(5):  # sending again is safe: a record that arrives twice is stored once
        with zmq.Context.instance().socket(zmq.DEALER) as socket:
            socket.linger = 0
            socket.connect(endpoint)
            socket.send(pb.Request(envelope=envelope).SerializeToString())
            reply = pb.Reply.FromString(socket.recv() if socket.poll(5000) else b"")
            if reply.ack.sequence == len(records):
                return
    sys.exit(f"no collector at {endpoint} has stored the run")


if __name__ == "__main__":
    main(sys.argv[1])
