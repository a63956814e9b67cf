"""Reading profiles and example rows straight from the store."""

import ctypes

LATEST = "JOIN paths p ON p.id = t.path WHERE t.run = (SELECT max(id) FROM runs) ORDER BY p.id"
MOST_BYTES = 1 << 20


def decompress(data):
    out = ctypes.create_string_buffer(MOST_BYTES)
    sizes = ctypes.c_size_t(MOST_BYTES), ctypes.c_size_t(len(data))
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(out, sizes[0], data, sizes[1])
    assert size >= 0
    return out.raw[:size]


def stored_parts(tapline, pb):
    """The latest run's Profiles, with their paths' sources. Checkpoints are not merged."""
    rows = tapline.query(f"SELECT p.source, t.data FROM profiles t {LATEST}")
    return [(source, pb.Profile.FromString(decompress(data))) for source, data in rows]


def stored_profiles(tapline, pb):
    parts = stored_parts(tapline, pb)
    assert len(dict(parts)) == len(parts)
    return dict(parts)


def stored_examples(tapline, pb):
    rows = tapline.query(f"SELECT p.source, t.data FROM examples t {LATEST}")
    return {source: pb.Examples.FromString(data) for source, data in rows}
