"""One record from each of many writers, as their documents show it, read with no settings.

Each is at 10:20:30 UTC on 3 July 2024, and is followed by a like record an hour later, which must stay apart.
"""

import json

import pytest

from tests.support.archives import HOUR_MS
from tests.support.reading import read_bytes

AT = 20 * 60_000 + 30_000
ISO = "2024-07-03T10:20:30Z"
OWNER = "ab12" * 16

# Writer -> its record, fields that a filter must find, and what stands above the records.
TEXT = {
    "nginx access": (
        '2001:db8::5 - ann [03/Jul/2024:10:20:30 +0000] "GET /a?b=1 HTTP/2.0" 503 19 "-" "curl/8 (x; y)"',
        {"client_ip": "2001:db8::5", "user": "ann", "method": "GET", "path": "/a?b=1", "status": 503, "bytes": 19},
    ),
    "apache common, with a virtual host": (
        'shop.example:443 192.0.2.5 - - [03/Jul/2024:10:20:30 +0000] "-" 408 -',
        {"client_ip": "192.0.2.5", "status": 408},
    ),
    "werkzeug": ('127.0.0.1 - - [03/Jul/2024 10:20:30] "POST /pay HTTP/1.1" 500 -', {"path": "/pay"}),
    "nginx error": ("2024/07/03 10:20:30 [emerg] 7#7: *1 bind() failed", {"level": "emerg"}),
    "apache error": ("[Wed Jul 03 10:20:30.000000 2024] [core:error] [pid 7] AH00124", {"level": "error"}),
    "haproxy": (
        "Jul  3 10:20:30 lb haproxy[14]: 192.0.2.5:3317 [03/Jul/2024:10:20:29.655] in be/s1 1/0/3/6/10 200",
        {"host": "lb", "app": "haproxy", "pid": 14},
    ),
    "syslog 3164": ("<34>Jul  3 10:20:30 gate su: failed", {"host": "gate", "app": "su", "level": "crit"}),
    "syslog 5424": (f"<11>1 {ISO} gate cart 7 ID47 - paid", {"host": "gate", "app": "cart", "pid": 7, "level": "error"}),
    "rsyslog": ("2024-07-03T10:20:30.000000+00:00 gate kernel: WARNING: hot", {"app": "kernel", "level": "warning"}),
    "busybox": ("Jul  3 10:20:30 box daemon.err dnsmasq[1]: no", {"host": "box", "app": "dnsmasq"}),
    "snort": ("07/03-10:20:30.000000  [**] [1:2:3] ping [**]", {}),
    "cockroachdb": ("E240703 10:20:30.000000 41 kv/store.go:9 no", {"level": "error"}),
    "fortigate by syslog": ('<189>date=2024-07-03 time=10:20:30 action="deny"', {"action": "deny"}),
    "postgres, with a long prefix": ("2024-07-03 10:20:30 UTC [1]: [2-1] user=a,db=b app=c client=d ERROR:  no", {"level": "error"}),
    "apache, with a space in the user": ('192.0.2.5 - Ann Lee [03/Jul/2024:10:20:30 +0000] "GET / HTTP/1.1" 200 1', {"client_ip": "192.0.2.5", "user": "Ann Lee"}),
    "logfmt, with a flag": (f'time="{ISO}" level=error msg="x" retry user=ann', {"level": "error", "user": "ann"}),
    "cisco": ("Jul 03 2024 10:20:30: %ASA-6-302013: Built inbound TCP connection", {}),
    "squid": ("1720002030.000    12 192.0.2.5 TCP_MISS/200 411 GET http://a.example/?t=2020-01-01T00:00:00", {}),
    "auditd": ("type=SYSCALL msg=audit(1720002030.000:243): arch=c000003e syscall=2", {"syscall": 2}),
    "nagios": ("[1720002030] SERVICE ALERT: web;HTTP;CRITICAL", {}),
    "postgres": ("2024-07-03 10:20:30.000 UTC [41] ann@shop ERROR:  deadlock detected", {"level": "error"}),
    "mysql": (f"{ISO} 0 [Warning] [MY-010068] [Server] CA certificate is self signed", {"level": "warning"}),
    "redis": ("1:M 03 Jul 2024 10:20:30.000 * Ready to accept connections", {}),
    "tomcat": ("03-Jul-2024 10:20:30.000 SEVERE [main] o.a.c.StandardServer.await", {"level": "severe"}),
    "java.util.logging": ("Jul 03, 2024 10:20:30 AM shop.Pay run", {}),
    "spring": ("2024-07-03T10:20:30.000Z  WARN 1 --- [nio-8080-exec-1] shop.Pay : slow", {"level": "warn"}),
    "cassandra": ("ERROR [Native-Transport-1] 2024-07-03 10:20:30,000 Pay.java:9 - no", {"level": "error"}),
    "log4j, padded": (" INFO [main] 2024-07-03 10:20:30,000 Pay.java:9 - up", {"level": "info"}),
    "spark": ("24/07/03 10:20:30 INFO SparkContext: Running", {"level": "info"}),
    "python": ("2024-07-03 10:20:30,000 - shop.pay - CRITICAL - down", {"level": "critical"}),
    "celery": ("[2024-07-03 10:20:30,000: ERROR/MainProcess] Task failed", {"level": "error"}),
    "rails": ("E, [2024-07-03T10:20:30.000000 #7] ERROR -- : boom", {"level": "error"}),
    "monolog": ("[2024-07-03T10:20:30.000000+00:00] app.ERROR: boom [] []", {"level": "error"}),
    "php": ("[03-Jul-2024 10:20:30 UTC] PHP Fatal error:  boom", {}),
    "nlog": ("2024-07-03 10:20:30.0000|ERROR|Shop.Pay|boom", {"level": "error"}),
    "serilog": ("2024-07-03 10:20:30.000 +00:00 [ERR] boom", {"level": "err"}),
    "gin": ('[GIN] 2024/07/03 - 10:20:30 | 200 |  1.2ms | 192.0.2.5 | GET "/"', {}),
    "zap": (f'{ISO}\terror\tpay/pay.go:9\tboom\t{{"n": 1}}', {"level": "error"}),
    "coloured": (f"\x1b[90m{ISO}\x1b[0m \x1b[31mERROR\x1b[0m boom", {"level": "error"}),
    "klog": ("W0703 10:20:30.000000       1 pod.go:41] slow", {"level": "warning"}),
    "android": ("07-03 10:20:30.000  1702  2395 D WindowManager: freeze", {}),
    "envoy": ('[2024-07-03T10:20:30.000Z] "GET / HTTP/1.1" 200 - 0 19 2', {}),
    "logrus": (f'time="{ISO}" level=error msg="not \\"paid\\"" took=1.10', {"msg": 'not "paid"', "took": "1.10"}),
    "fortigate": ('date=2024-07-03 time=10:20:30 devname="fw" action="deny" dstport=443', {"dstport": 443}),
    "cloudwatch export": (f'{ISO} {{"level":"error","http":{{"status":503}}}}', {"level": "error"}),
    "a time, a level and logfmt": (f"{ISO} WARN user=ann took=1.5", {"level": "warn", "took": 1.5}),
    "cri": (f'{ISO} stderr F {{"user":"ann"}}', {"stream": "stderr", "user": "ann"}),
    "alb": (
        f'https {ISO} app/cart/1 192.0.2.5:2817 - -1 -1 -1 503 - 34 366 "GET https://a.example:443/ HTTP/1.1" '
        f'"curl/8" - - arn:tg "Root=1-5" "a.example" "-" 0 2024-07-03T10:20:29Z "forward" "-" "-" "-" "-" "-" "-" TID_1 "x"',
        {"client_port": 2817, "elb_status_code": 503, "request_url": "https://a.example:443/", "conn_trace_id": "TID_1"},
    ),
    "nlb": (
        "tls 2.0 2024-07-03T10:20:30 net/cart/1 g3 192.0.2.5:51341 192.0.2.9:443 5 2 98 246 - arn:c - ECDHE tlsv12 - a.example",
        {"target_port": 443, "tls_protocol_version": "tlsv12", "domain_name": "a.example"},
    ),
    "classic elb": (
        f'{ISO} cart 192.0.2.5:2817 192.0.2.9:80 0.00007 0.001 0.00005 200 200 0 29 "GET http://a.example/ HTTP/1.1" "curl" - -',
        {"elb_response_code": 200, "request_ip": "192.0.2.5", "url": "http://a.example/", "protocol": "HTTP/1.1"},
    ),
    "s3 access": (
        f'{OWNER} shop [03/Jul/2024:10:20:30 +0000] 192.0.2.5 - 3E57 REST.GET.OBJECT a.png "GET /a.png HTTP/1.1" 404 NoSuchKey 9 - 7 - "-" "curl/8" -',
        {"operation": "REST.GET.OBJECT", "httpstatus": 404, "errorcode": "NoSuchKey", "useragent": "curl/8"},
    ),
    "vpc flow": (
        "2 123456789012 eni-1 192.0.2.5 1720002030 1720002090 REJECT",
        {"srcaddr": "192.0.2.5", "action": "REJECT"},
        "version account-id interface-id srcaddr start end action",
    ),
    "iis": (
        "2024-07-03 10:20:30 GET /a - 503",
        {"cs-uri-stem": "/a", "sc-status": 503},
        "#Software: IIS\n#Date: 2024-07-03 00:00:00\n#Fields: date time cs-method cs-uri-stem cs-uri-query sc-status",
    ),
    "cloudfront": ("2024-07-03\t10:20:30\tDUB2\t503", {"sc-status": 503}, "#Version: 1.0\n#Fields: date time x-edge-location sc-status"),
    "zeek": ("1720002030.000000\tC1\t192.0.2.5", {"id.orig_h": "192.0.2.5"}, "#separator \\x09\n#fields\tts\tuid\tid.orig_h\n#types\ttime\tstring\taddr"),
    "a spreadsheet": ('03.07.2024 10:20:30;"Bö; Ann";007', {"Name": "Bö; Ann", "Code": "007"}, "sep=;\nLogins;;\nDate Time;Name;Code\n;;"),
    "tsv": (f"\t{ISO}\tann", {"user": "ann"}, "note\tlogged_at\tuser"),
    "csv, with a value on two lines": (f'{ISO},"a ""b""\n{ISO}",7', {"n": 7}, "time,note,n"),
}  # fmt: skip

JSON = {
    "cloudflare": ({"EdgeStartTimestamp": 1720002030 * 10**9, "OriginResponseTime": 1_200_000_000}, {}),
    "guardduty": ({"createdAt": "2024-06-20T00:00:00Z", "updatedAt": ISO}, {}),
    "journald": ({"__MONOTONIC_TIMESTAMP": "1234567890", "__REALTIME_TIMESTAMP": "1720002030000000", "MESSAGE": "a"}, {}),
    "serilog": ({"@t": ISO, "@mt": "paid {N}", "N": 7}, {"N": 7}),
    "mongodb": ({"t": {"$date": "2024-07-03T10:20:30.000+00:00"}, "s": "I", "msg": "a"}, {"s": "I"}),
    "cribl": ({"_raw": "ERROR no", "_time": 1720002030.0}, {"level": "error"}),
    "splunk": ({"time": 1720002030, "host": "web", "event": {"user": "ann"}}, {"user": "ann"}),
    "kubernetes audit": ({"verb": "get", "stageTimestamp": "2024-07-03T10:20:31Z", "requestReceivedTimestamp": ISO}, {}),
    "google cloud": ({"textPayload": "user=ann", "receiveTimestamp": "2024-07-03T10:20:31Z", "timestamp": ISO}, {"user": "ann"}),
    "docker": ({"log": "E0703 10:20:29.000000 1 a.go:1] no\n", "stream": "stderr", "time": ISO}, {"level": "error"}),
    "docker inside vector": ({"timestamp": ISO, "host": "a", "message": json.dumps({"log": '{"user":"ann"}\n'})}, {"user": "ann"}),
    "fluent bit, with no parser": ({"date": 1720002030, "log": '2024-07-03T10:20:29Z stdout F {"user":"ann"}'}, {"user": "ann"}),
    "ingress": ({"date": ISO, "log": '192.0.2.5 - - [03/Jul/2024:10:20:29 +0000] "GET / HTTP/1.1" 503 1'}, {"status": 503}),
    "log4j": ({"instant": {"epochSecond": 1720002030, "nanoOfSecond": 0}, "message": "a"}, {}),
    "python-json-logger": ({"asctime": "2024-07-03 10:20:30,000", "message": "a"}, {}),
    "okta": ({"published": ISO, "eventType": "user.session.start"}, {}),
    "api gateway": ({"requestTime": "03/Jul/2024:10:20:30 +0000", "responseLatency": "12"}, {}),
    "route 53": ({"query_timestamp": ISO, "query_name": "a.example."}, {}),
    "traefik": ({"Duration": 1_300_000_000, "StartUTC": ISO}, {}),
    "sysmon": ({"Event": {"System": {"TimeCreated": {"SystemTime": ISO}}}}, {}),
    "microsoft 365": ({"CreationTime": "2024-07-03T10:20:30", "Operation": "FileAccessed"}, {}),
    "wordpress": ({"date": "2024-07-03", "time": "10:20:30", "user": "ann"}, {"user": "ann"}),
    "aws config": ({"fileVersion": "1.0", "configurationItems": [{"configurationItemCaptureTime": ISO, "n": 7}]}, {"n": 7}),
    "azure": ({"records": [{"time": ISO, "category": "Flow"}]}, {"category": "Flow"}),
    "aws logs get-log-events": ({"events": [{"timestamp": 1720002030000, "message": "ERROR no", "ingestionTime": 1720002031000}], "next": "f/1"}, {"level": "error", "next": "f/1"}),
    "lambda": (
        {"logGroup": "/a", "logEvents": [{"timestamp": 1720002030000, "message": "2024-07-03T10:20:29Z\t0a-1b\tERROR\tno\n"}]},
        {"level": "error", "logGroup": "/a"},
    ),
}  # fmt: skip

WRITERS = TEXT | {f"{name} (JSON)": (json.dumps(record), fields) for name, (record, fields) in JSON.items()}


def an_hour_later(record):
    for before, after in (("10:20:", "11:20:"), ("1720002030", "1720005630"), ("1720002090", "1720005690")):
        record = record.replace(before, after)
    return record


def content(writer):
    record, _, *above = WRITERS[writer]
    return "\n".join([*above, record, an_hour_later(record), ""]).encode()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_record_gets_its_own_time_and_its_fields(writer):
    outcome, fields = read_bytes(content(writer)), WRITERS[writer][1]
    assert (outcome.times, outcome.total, outcome.errors) == ([AT, AT + HOUR_MS], 2, [])
    record = outcome.records[0]
    assert (
        not record.undated and {name: (record.labels | record.facets).get(name) for name in fields} == fields
    )


@pytest.mark.parametrize("writer", WRITERS)
def test_a_filter_finds_each_field_among_many_records(writer):
    record, fields, *above = WRITERS[writer]
    data = "\n".join([*above, *[record] * 30, ""]).encode()
    for name, value in fields.items():
        assert read_bytes(data, where=[f"{name}={value}"]).times == [AT] * 30
