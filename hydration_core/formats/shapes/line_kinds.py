"""Kinds of text line that a pattern describes: each is one row. Every pattern takes time linear in the line."""

import re
from dataclasses import dataclass

from hydration_core.formats.levels import LEVEL_WORD

# Groups with these names are no facets.
TIME = "_time"
PRIORITY = "_priority"


@dataclass(frozen=True, eq=False)
class LineKind:
    """The pattern is matched at the line's start, and its named groups are the facets.

    No line may fit two kinds with different names, or be logfmt, CRI or Fluentd's as well.
    """

    name: str
    pattern: re.Pattern[str]
    time_group: str = TIME
    # A level word may follow what the pattern matches.
    has_level: bool = False
    # For a kind that applications write, and shippers carry as a message: text that each such line holds.
    mark_in_messages: str | None = None
    # Declared: simpler patterns for its usual lines, the quickest first, and the last with every group.
    # Where one matches, so does `pattern`, with the same text in its groups.
    usual: tuple[str, ...] = ()
    # Where its time has the seconds, with their colon.
    usual_seconds: tuple[int, int] = (0, 0)


_BARE = r"[^ ]++"
_QUOTED = r'[^"]*+(?:(?<=[^\\]\\)"[^"]*+|(?!))*+'
_ISO = r"\d{4}-\d\d-\d\dT[^ ]++"
_NO_DATE = r"(?!\d{4}-)(?![^ =]*+=)"


def _columns(names: str) -> str:
    """Columns that spaces separate, each optional since writers add some over time.

    `"name"` is in quotes, and `ip:port` is an address or a dash.
    """
    pattern = ""
    for name in reversed(names.split()):
        if name == '"request"':
            column = r'"(?P<request_verb>[^ "]*+) ?(?P<request_url>[^ ]*?) (?P<request_proto>[^ "]*+) ?"'
        elif name.startswith('"'):
            column = rf'(?:"(?P<{name.strip(chr(34))}>{_QUOTED})"|-)'
        elif ":" in name:
            address, port = name.split(":")
            column = rf"(?:(?P<{address}>[^ ]+):(?P<{port}>\d++)|-)"
        else:
            column = rf"(?P<{name}>{_BARE})"
        pattern = f"(?: {column}{pattern})?"
    return pattern


_ACCESS = (
    # A virtual host may come first, and proxies' addresses may follow the client's.
    rf"{_NO_DATE}(?:{_BARE} )??(?P<client_ip>[^ ,]++)(?:, [^ ,]++|(?!))*+ {_BARE} "
    rf"(?P<user>{_BARE}|(?<= - )[^\[]{{1,60}}(?= \[)) "
    rf"\[(?P<{TIME}>[^\]]{{14,40}}+)\] "
    rf'"(?:(?P<method>[A-Z]++) (?P<path>{_BARE}(?<!")|[^ "]++))?{_QUOTED}" (?P<status>\d\d\d) (?P<bytes>\d++|-)'
    rf'(?: "(?P<referer>{_QUOTED})" "(?P<user_agent>{_QUOTED})")?'
)
_USUAL_START = rf'(?P<client_ip>[0-9a-f.:]++) - (?P<user>[^ ]++) \[(?P<{TIME}>[^\]]{{26}})\] "'
_USUAL_REQUEST = r'(?P<method>[A-Z]++) (?P<path>[^ ]++)(?<!") HTTP/[0-9.]++'
_USUAL_RESULT = r'" (?P<status>[0-9][0-9][0-9]) (?P<bytes>[0-9]++)'
_USUAL_END = r' "(?P<referer>[^"]*+)(?<!\\)" "(?P<user_agent>[^"]*+)(?<!\\)"'
_USUAL_ACCESS = (
    _USUAL_START + r'[^"]*+(?<!\\)' + _USUAL_RESULT,
    _USUAL_START + _USUAL_REQUEST + _USUAL_RESULT,
    _USUAL_START + _USUAL_REQUEST + _USUAL_RESULT + _USUAL_END,
)
_S3_ACCESS = (
    rf"(?P<bucketowner>[0-9a-f]{{64}}) (?P<bucket_name>{_BARE}) \[(?P<requestdatetime>[^\]]{{14,40}}+)\](?! \")"
    + _columns(
        'remoteip requester requestid operation key "request_uri" httpstatus errorcode bytessent objectsize '
        'totaltime turnaroundtime "referrer" "useragent" versionid hostid sigv ciphersuite authtype endpoint '
        "tlsversion accesspointarn aclrequired sourceregion"
    )
)
_ALB = rf"(?P<type>https?|h2|grpcs?|wss?) (?P<time>{_ISO}) (?P<elb>app/{_BARE})" + _columns(
    "client_ip:client_port target_ip:target_port request_processing_time target_processing_time "
    'response_processing_time elb_status_code target_status_code received_bytes sent_bytes "request" '
    '"user_agent" ssl_cipher ssl_protocol target_group_arn "trace_id" "domain_name" "chosen_cert_arn" '
    'matched_rule_priority request_creation_time "actions_executed" "redirect_url" "lambda_error_reason" '
    '"target_port_list" "target_status_code_list" "classification" "classification_reason" conn_trace_id'
)
_NLB = rf"(?P<type>tls) (?P<version>\d\.\d) (?P<time>{_ISO}) (?P<elb>{_BARE})" + _columns(
    "listener_id client_ip:client_port target_ip:target_port tcp_connection_time_ms tls_handshake_time_ms "
    "received_bytes sent_bytes incoming_tls_alert cert_arn certificate_serial tls_cipher_suite "
    "tls_protocol_version tls_named_group domain_name alpn_fe_protocol alpn_be_protocol "
    "alpn_client_preference_list tls_connection_creation_time"
)
_CLASSIC_ELB = (
    rf"(?P<timestamp>{_ISO}) (?P<elb_name>[\w-]++)(?= [^ ]+:\d++ {_BARE}(?: -?[\d.]++){{3}} )"
    + _columns(
        "request_ip:request_port backend_ip:backend_port request_processing_time backend_processing_time "
        'client_response_time elb_response_code backend_response_code received_bytes sent_bytes "request" '
        '"user_agent" ssl_cipher ssl_protocol'
    )
    .replace("request_url", "url")
    .replace("request_proto>", "protocol>")
)

_HOST = rf"(?!{LEVEL_WORD}|std(?:out|err) )(?P<host>[\w.:-]++)(?<!:)"
_TAG = r"(?P<app>[^\s\[\]:]++)(?:\[(?P<pid>\d++)\])?:(?: |$)"
# BusyBox names it, as in `daemon.err`.
_FACILITY = r"(?:[a-z0-9]++\.[a-z]++ )"
_BSD_TIME = r"[A-Z][a-z][a-z] [ \d]?\d(?: \d{4})? \d\d:\d\d:\d\d(?:\.\d++)?"
_SYSLOG_5424 = (
    rf"(?:\d++ )?<(?P<{PRIORITY}>\d{{1,3}})>1 (?P<{TIME}>{_BARE}) "
    rf"(?P<host>{_BARE}) (?P<app>{_BARE}) (?P<pid>{_BARE}) "
)
_SYSLOG_3164 = (
    rf"(?:<(?P<{PRIORITY}>\d{{1,3}})> ?)?(?P<{TIME}>{_BSD_TIME}|(?<=>){_ISO}) "
    + rf"(?:{_HOST} )?{_FACILITY}?{_TAG}"
)
# Any log may start with an ISO time and two words. It takes a process id, or rsyslog's own spelling, to be syslog.
_RSYSLOG = (
    rf"(?=\d{{4}}-[\d-]{{5}}T[\d:]{{8}}\.\d{{6}}[+-]\d\d:\d\d |{_BARE} {_BARE} [^\s\[]++\[\d++\]:)"
    rf"(?P<{TIME}>{_ISO}) {_HOST} {_TAG}"
)


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


LINE_KINDS: list[LineKind] = [
    LineKind(
        "access", _compile(_ACCESS), mark_in_messages='] "', usual=_USUAL_ACCESS, usual_seconds=(17, 20)
    ),
    LineKind("alb", _compile(_ALB), time_group="time"),
    LineKind("nlb", _compile(_NLB), time_group="time"),
    LineKind("elb", _compile(_CLASSIC_ELB), time_group="timestamp"),
    LineKind("s3-access", _compile(_S3_ACCESS), time_group="requestdatetime"),
    LineKind("syslog", _compile(_SYSLOG_5424), has_level=True),
    LineKind("syslog", _compile(_SYSLOG_3164), has_level=True),
    LineKind("syslog", _compile(_RSYSLOG), has_level=True),
]
