"""`search`, and `log --grep`."""

import random

from harness import wait_until
from puppet import play


def found(tapline, text, *options):
    return [hit["message"] for hit in tapline.json("search", text, *options)]


def test_text_after_a_nul_can_be_found(tapline):
    play(tapline, "job", "info one", "info before~Needle after", "info three", "end 7")
    assert tapline.messages() == ["one", "before\0Needle after", "three"]
    assert found(tapline, "needle") == ["before\0Needle after"]
    assert [e["message"] for e in tapline.json("log", "1", "--grep", "NEEDLE")] == [
        "before\0Needle after"
    ]


def test_case_is_ignored_in_every_alphabet_and_nothing_is_a_wildcard(tapline):
    play(tapline, "job", "info ÉCHEC de ΟΔΟΣ", "info 100%_done", b"info caf\xe9 Menu", "end 7")
    assert found(tapline, "échec") == found(tapline, "οδος") == ["ÉCHEC de ΟΔΟΣ"]
    assert found(tapline, "%_") == ["100%_done"]
    assert found(tapline, "menu") == ["caf\\xE9 Menu"]
    nothing = tapline("search", "1*e")
    assert nothing.stdout == "" and str(tapline.home) in nothing.stderr
    assert "text to look for" in tapline("search", "", status=2).stderr


def test_messages_and_parameters_come_newest_first_and_can_be_filtered(tapline):
    play(tapline, "load", "parameter file acme.csv", "warning acme is late", "end 7")
    tapline("ls")
    play(tapline, "send", "parameter to ACME", "info acme was told", "error acme said no", "end 4")
    everything = ["acme said no", "acme was told", "to=ACME", "acme is late", "file=acme.csv"]
    assert found(tapline, "acme") == everything
    assert found(tapline, "acme", "--limit", "3") == everything[:3]
    assert found(tapline, "acme", "--package", "LOAD") == everything[3:]
    assert found(tapline, "acme", "--run", "last") == everything[:3]
    assert found(tapline, "acme", "--level", "warning") == ["acme said no", "acme is late"]
    assert found(tapline, "acme", "--since", "1h") == everything
    assert found(tapline, "acme", "--until", "1h") == []
    (hit,) = tapline.json("search", "FILE=a")
    assert (hit["execution_id"], hit["package_name"], hit["parameter_name"]) == (1, "load", "file")
    assert hit["event_message_id"] is None
    assert "'load'" in tapline("search", "a", "--package", "lod", status=2).stderr


def test_the_index_changes_no_answer_before_or_after_pruning(tapline):
    chance = random.Random(4)
    runs = {
        name: [f"Order {chance.getrandbits(40):x} für KÖLN {n}" for n in range(count)]
        for name, count in [("a", 2000), ("b", 130000), ("c", 3000)]
    }
    for name, messages in runs.items():
        play(tapline, name, *(f"info {message}" for message in messages), "end 7")
        tapline("ls")
    wait_until(lambda: tapline.query("SELECT count(*) FROM search_index") == [(2,)], "the index")

    # Beside random ones, the messages at the edges of chunks and of segments.
    edges = "SELECT message FROM events WHERE id IN (1024, 1025, 65536, 65537, 131072, 131073)"
    samples = [row[0] for row in tapline.query(edges)]
    samples += [chance.choice(messages) for messages in runs.values() for _ in range(2)]
    texts = [sample[6:][:chance.choice([3, 4, 5, 9, 30])].upper() for sample in samples]

    def expect_all(*texts):
        lines = [message for messages in runs.values() for message in messages][::-1]
        for text in texts:
            assert found(tapline, text) == [line for line in lines if text.lower() in line.lower()]

    expect_all(*texts, "köln 19", "nowhere")
    tapline("prune", "b")
    tapline("prune", "c")
    del runs["b"], runs["c"]
    assert tapline.query("SELECT count(*) FROM search_index") == [(0,)]  # each had some of b
    runs["d"] = ["arrived after the newest ids were freed"]
    play(tapline, "d", f"info {runs['d'][0]}", "end 7")
    expect_all(*texts[:3], "newest ids", "ü")
    tapline("check")
