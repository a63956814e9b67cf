"""Forwarding to OTLP and OpenLineage, the loop that they share, and Prometheus's figures."""

import http.client
import json
import signal
import ssl
import subprocess
import uuid
from pathlib import Path

from harness import BUILD, Actor, Tapline, act, files_holding, outside, wait_until
from manual import examples, shell

SECRET = "s3cr3t-t0ken"


def once(tapline, target, *options, kind="otlp", **more):
    return tapline("forward", kind, target.url, "--once", *options, **more).stderr


def stored_messages(tapline):
    return [message for (message,) in tapline.query("SELECT message FROM events ORDER BY id")]


def record_variety(tapline):
    act(tapline, "run=good task=load path=Read rows=5 say=\udcff\"\\ end end")
    act(tapline, "run=bad kinds end=failed")
    act(tapline, "run=doomed task=load kill", status=-9)
    wait_until(lambda: tapline.json("ls")[0]["status"] == "crashed", "the crash")


def test_the_examples_in_the_manual(tapline, target):
    act(tapline, "run=job end")
    targets, credentials, *_ = examples("forwarding.md", "sh")
    *forwarding, _, serving = targets.splitlines()
    for line in forwarding:
        ours = f"{line.rpartition(' ')[0]} {target.url} --once"
        shell(tapline, credentials + ours, env={"TOKEN": SECRET})
    assert {path for path, _ in target.taken} == {"/v1/traces", "/v1/logs", "/api/v1/lineage"}
    assert set(target.authorizations) == {f"Bearer {SECRET}"}
    server = tapline.start(*serving.replace("9470", "0").split(), stderr=subprocess.STDOUT)
    assert b"/metrics" in server.stdout.readline()


def test_runs_and_tasks_are_spans_and_events_are_their_logs(tapline, target):
    record_variety(tapline)
    assert once(tapline, target) == ""
    spans = {(span["service"], span["name"]): span for span in target.spans()}
    assert {key: span["status"].get("message") for key, span in spans.items()} == {
        ("good", "good"): None,
        ("good", "load"): None,
        ("bad", "bad"): "failed",
        ("doomed", "doomed"): "crashed",
        ("doomed", "load"): "crashed",
    }
    run, task = spans["good", "good"], spans["good", "load"]
    assert (run["parentSpanId"], task["parentSpanId"]) == ("", run["spanId"])
    assert [(run["traceId"], int(run["startTimeUnixNano"]), int(run["endTimeUnixNano"]))] == (
        tapline.query("SELECT replace(uuid, '-', ''), start_time, end_time FROM runs WHERE id = 1")
    )
    logs = list(zip(target.messages(), target.logs()))
    assert [log["spanId"] for text, log in logs if text == '\\xFF"\\'] == [task["spanId"]]
    assert [log["severityNumber"] for text, log in logs if text == "a\0b"][:3] == [9, 13, 17]
    assert all(log["observedTimeUnixNano"] == log["timeUnixNano"] for _, log in logs)
    assert "name-1" not in str(target.taken)


def test_otlp_reads_the_standard_variables(tapline, target):
    def forward(*words, status=0, **variables):
        act(tapline, "run=job end")
        del target.taken[:], target.authorizations[:]
        env = {f"OTEL_EXPORTER_OTLP_{name}": value for name, value in variables.items()}
        said = tapline("forward", "otlp", *words, "--once", env=env, status=status).stderr
        assert SECRET not in said
        return said or dict(zip([path for path, _ in target.taken], target.authorizations))

    base = {"ENDPOINT": f"{target.url}/base/", "HEADERS": "a=b, Authorization = Bearer%20a%2Cb=,"}
    both = forward(**base, LOGS_ENDPOINT="", COMPRESSION="gzip", PROTOCOL="http/protobuf")
    assert both == {"/base/v1/traces": "Bearer a,b=", "/base/v1/logs": "Bearer a,b="}
    own = forward(**base, LOGS_ENDPOINT=f"{target.url}/logs/", LOGS_HEADERS="Authorization=own")
    assert own == {"/base/v1/traces": "Bearer a,b=", "/logs/": "own"}
    given = forward(target.url, LOGS_ENDPOINT=f"{target.url}/logs", PROTOCOL="grpc")
    assert given == {"/v1/traces": None, "/v1/logs": None}
    mistakes = dict(
        HEADERS=SECRET, LOGS_HEADERS=f"a={SECRET}%0Ab:c", TIMEOUT="1s", COMPRESSION="br",
        TRACES_PROTOCOL="grpc",
    )
    for name, value in mistakes.items():
        assert f"OTLP_{name} " in forward(ENDPOINT=target.url, **{name: value}, status=2)
    target.open.clear()
    assert "timed out" in forward(target.url, "--retries", 0, TIMEOUT="50", status=2).lower()
    target.open.set()


def test_lineage_has_a_start_and_an_end_for_each_run(tapline, target):
    record_variety(tapline)
    once(tapline, target, kind="openlineage")
    events = {(event["job"]["name"], event["eventType"]): event for _, event in target.taken}
    assert len(target.taken) == 6 and set(events) == {
        *(("good", "START"), ("bad", "START"), ("doomed", "START")),
        *(("good", "COMPLETE"), ("bad", "FAIL"), ("doomed", "FAIL")),
    }
    (output,) = events["good", "COMPLETE"]["outputs"]
    assert output["name"] == "good\\Package\\load.Paths[Read.Output]"
    assert output["outputFacets"]["outputStatistics"]["rowCount"] == 5
    assert [field["name"] for field in output["facets"]["schema"]["fields"]] == ["id", "name"]
    assert events["good", "COMPLETE"]["eventTime"][:23] == tapline.json("ls")[2]["end_time"][:23]
    assert events["doomed", "FAIL"]["run"]["facets"]["errorMessage"]["message"]
    assert "name-1" not in str(target.taken)


def test_outside_code_accepts_what_is_sent(tapline, target):
    python = outside("TAPLINE_MONITORING_PYTHON")
    record_variety(tapline)
    (tapline.folder / "in.csv").write_text("n\n1\n2\n")
    parent = {"OPENLINEAGE_PARENT_ID": f"airflow/dag.task/{uuid.uuid4()}"}
    tapline(*"exec --reads i=in.csv --writes o=out.csv -- cp in.csv out.csv".split(), env=parent)
    once(tapline, target)
    once(tapline, target, kind="openlineage")
    script = Path(__file__).with_name("outside_checks.py")
    checked = tapline.execute(python, script, input=json.dumps(target.taken)).stdout.split()
    assert set(checked) == {"/v1/traces", "/v1/logs", "/api/v1/lineage"}


def test_it_resumes_and_an_old_run_may_end_last(tapline, target):
    old = Actor(tapline, "run=old", "say=early", "wait", "say=late", "end")
    act(tapline, "run=new info=15000 end")
    once(tapline, target)
    assert len(target.taken) > 2 and [span["name"] for span in target.spans()] == ["new"]
    old.finish()
    once(tapline, target)
    once(tapline, target)
    assert [span["name"] for span in target.spans()] == ["new", "old"]
    assert target.messages() == stored_messages(tapline)


def test_failures_that_may_pass_are_retried_and_others_lose_nothing(tapline, target):
    act(tapline, "run=job say=hello end")
    target.answers = [(500, "broken"), (404, ""), (503, "")]
    assert "answered 500: broken" in once(tapline, target, status=2)
    assert "check the URL" in once(tapline, target, status=2)
    assert "answered 503" in once(tapline, target, "--retries", 0, status=2)
    partial = '{"partialSuccess": {"rejectedSpans": "1", "errorMessage": "too old"}}'
    target.answers = [(429, ""), (0, ""), (200, partial)]
    assert "rejected 1 spans for good: too old" in once(tapline, target)
    assert (len(target.spans()), target.messages()) == (1, stored_messages(tapline))

    act(tapline, "run=job end")
    target.answers = [(200, '{"partialSuccess": {"errorMessage": "use gzip"}}')]
    assert once(tapline, target).endswith("took the batch with a warning: use gzip\n")
    target.answers = [(408, "Code: 159. Timeout exceeded")] + [(200, "")] * 9
    assert once(tapline, target, kind="clickhouse") == "" and len(target.answers) < 9


def test_a_web_page_is_no_delivery(tapline, target):
    act(tapline, "run=job end")
    for kind in "otlp", "openlineage", "clickhouse":
        target.answers = [(200, "<!doctype html><title>Sign in</title>")] * 9
        assert "web page; check the URL" in once(tapline, target, kind=kind, status=2)
    assert tapline.query("SELECT max(position) FROM forward_positions") == [(0,)]


def test_batches_shrink_to_fit_and_a_refused_one_is_skipped_only_if_asked(tapline, target):
    target.most = 20_000
    act(tapline, f"run=job info=200 say={'x' * 30_000} say=after end")
    stored = stored_messages(tapline)
    assert "answered 413" in once(tapline, target, status=2)
    assert target.messages() == stored[:201]
    assert "Skipped a batch of logs" in once(tapline, target, "--skip-refused")
    assert target.messages() == stored[:201] + stored[202:]

    act(tapline, "run=old end")
    target.answers = [(400, "too old")] * 2
    assert "--skip-refused" in once(tapline, target, status=2)
    assert "too old. Skipped a batch of spans" in once(tapline, target, "--skip-refused")


def test_a_stalled_target_holds_nothing_up(tapline, target):
    target.open.clear()
    forwarder = tapline.start(BUILD / "tapline", "forward", "otlp", target.url)
    act(tapline, "run=first end")
    wait_until(lambda: target.authorizations, "a request")
    forwarder.send_signal(signal.SIGPIPE)  # as a target that hangs up may cause
    act(tapline, "run=second info=1000 end")
    assert len(tapline.messages()) == 1000
    assert "already running" in once(tapline, target, status=2)
    target.open.set()
    stored = stored_messages(tapline)
    wait_until(lambda: target.messages() == stored, "the rest")


def test_credentials_are_sent_and_never_shown_or_stored(tapline, target):
    act(tapline, "run=job end")
    header = f"Authorization: Bearer {SECRET}"
    (tapline.folder / "headers").write_text(f"\ufeff\r\n{header} \r\n")
    target.answers = [(401, SECRET), (400, f"bad token {SECRET}")]
    said = [
        once(tapline, target, "--headers", "headers", status=2),
        once(tapline, target, env={"TAPLINE_HEADERS": header}, status=2),
        once(tapline, target, env={"TAPLINE_HEADERS": SECRET}, status=2),
    ]
    for url in target.url.replace("//", f"//me:{SECRET}@"), f"{target.url}?key={SECRET}", SECRET:
        said.append(tapline("forward", "otlp", url, status=2).stderr)
    assert target.authorizations == [f"Bearer {SECRET}"] * 2
    assert "check the credentials" in said[0] and "TAPLINE_HEADERS" in said[3]
    assert all(text.count("\n") == 1 and SECRET not in text for text in said)
    assert files_holding(tapline.home, SECRET) == []


def test_a_certificate_must_be_trusted(tapline, target):
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out ca -subj /CN=test -addext"
    tapline.execute(*request.split(), "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tapline.folder / "ca", tapline.folder / "key")
    target.socket = context.wrap_socket(target.socket, server_side=True)
    target.url = target.url.replace("http", "https")
    act(tapline, "run=job end")
    assert "certificates to trust" in once(tapline, target, status=2)
    once(tapline, target, "--ca", "ca")
    assert len(target.spans()) == 1

    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(tapline.folder / "ca")
    files = {"CERTIFICATE": "ca", "CLIENT_CERTIFICATE": "ca", "CLIENT_KEY": "key"}
    act(tapline, "run=job end")
    once(tapline, target, env={f"OTEL_EXPORTER_OTLP_{name}": files[name] for name in files})
    assert len(target.spans()) == 2


def test_pruning_says_what_was_not_sent(tapline, target):
    act(tapline, "run=sent end")
    once(tapline, target)
    act(tapline, "run=unsent end")
    assert "has not sent" not in tapline("prune", "sent").stderr
    assert "has not sent all of run 2" in tapline("prune", "unsent", "--dry-run").stderr
    assert "has not sent all of run 2" in tapline("prune", "unsent").stderr
    assert once(tapline, target).endswith(f"sent to {target.url}: 1\n")
    assert f'missed_runs{{forwarder="otlp {target.url}"}} 1\n' in tapline("metrics").stdout
    tapline("forward", "otlp", target.url, "--forget")
    assert target.url not in tapline("metrics").stdout


def test_an_imported_run_is_neither_forwarded_nor_counted(tapline, target, tmp_path):
    origin = Tapline(tmp_path, tmp_path / "origin")
    act(origin, "run=theirs say=hello end")
    origin("bundle", "last", "-o", "run.zip")
    origin.close()
    tapline("import", "run.zip")
    act(tapline, "run=ours end")
    once(tapline, target)
    assert {item["service"] for item in target.spans() + target.logs()} == {"ours"}
    assert "theirs" not in tapline("metrics").stdout


def test_prometheus_can_scrape(tapline):
    server = tapline.start(BUILD / "tapline", "metrics", "--listen", 0, stderr=subprocess.PIPE)
    port = int(server.stderr.readline().split()[-1])

    def scrape(path="/metrics"):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path)
        return connection.getresponse()

    assert b"tapline_spool_bytes 0\n" in scrape().read() and scrape("/").status == 404
    for ending in "end", "end", "end=failed":
        act(tapline, f"run=job {ending}")
    lines = scrape().read().decode().splitlines()
    ((success,),) = tapline.query("SELECT end_time / 1000000000 FROM runs WHERE id = 2")
    assert set(lines) >= {
        'tapline_runs{package="job",status="succeeded"} 2',
        'tapline_runs{package="job",status="failed"} 1',
        'tapline_last_run_success{package="job"} 0',
        f'tapline_last_success_timestamp_seconds{{package="job"}} {success}',
    }
    assert "cannot listen" in tapline("metrics", "--listen", port, status=2).stderr


def test_promtool_accepts_the_metrics(tapline, target):
    promtool = Path(outside("TAPLINE_SERVERS")) / "usr/bin/promtool"
    once(tapline, target)
    act(tapline, 'run=a"b\\c end')
    text = tapline("metrics").stdout
    assert 'package="a\\"b\\\\c"' in text and 'feed="logs"} 2\n' in text
    tapline.execute(promtool, "check", "metrics", input=text)


def test_a_failure_that_clickhouse_sends_after_its_200_is_no_delivery(tapline, target):
    act(tapline, "run=job say=precious end")
    target.answers = [(404, "Database tapline doesn't exist")] * 9
    assert "--create" in once(tapline, target, kind="clickhouse", status=2)
    target.answers = [(200, "Code: 241. DB::Exception: Memory limit exceeded\n")] * 9
    said = once(tapline, target, "--retries", 0, kind="clickhouse", status=2)
    assert "Memory limit exceeded" in said
    (refused,) = target.taken
    target.answers = [(200, "")] * 9
    once(tapline, target, kind="clickhouse")
    assert target.taken[1] == refused
