"""Taking credentials out of text before it is stored or shown."""

import re

HIDDEN = "***"

_AZURE = ("abfs", "abfss", "wasb", "wasbs")
_SECRET_NAME = (
    r"secret|passw(?:or)?d|passphrase|pwd|token(?!iz)|credential|signature|authorization"
    r"|(?:access|account|api|private|encryption|shared)[._-]?key|(?<![a-z])(?:sas|sig)(?![a-z])"
)
# A password may hold a slash, as AWS keys do, but `host:8020/a@b` is a port and a path.
_USER = re.compile(
    r"\b([a-z][a-z0-9+.-]{0,30})://([^\s/:@]*:(?!\d*/|\d+[;?])[^\s@]*@(?:[^\s/?;]*@)?|[^\s/?;]*@)", re.I
)
_ORACLE_USER = re.compile(r"(jdbc:oracle:\w+:)[^\s/@]+/\S+@", re.I)
_QUERY = re.compile(r"(://[^\s?]*\?)([^\s'\"]*=[^\s'\"]*)")
_KEY = rf"(?<![\w.-])(?=[\w.-]*?(?:{_SECRET_NAME}))[\w.-]+="
_WHOLE_SETTING = re.compile(rf"\A({_KEY}).+\Z", re.I)
_SETTING = re.compile(rf"""({_KEY})(?:"[^"]*"|'[^']*'|\{{[^}}]*\}}|(?:(?:Bearer|Basic) )?[^\s;'"]+)""", re.I)


def redact(text: str) -> str:
    """The text without the credentials in its URIs and KEY=VALUE settings.

    >>> redact("s3a://key:secret@bucket/sales")
    's3a://***@bucket/sales'
    """
    # A setting on its own may have anything in its value, spaces included.
    text = _WHOLE_SETTING.sub(rf"\1{HIDDEN}", text)
    text = _USER.sub(_without_user, text)
    text = _ORACLE_USER.sub(rf"\1{HIDDEN}@", text)
    text = _QUERY.sub(_without_signed_query, text)
    return _SETTING.sub(rf"\1{HIDDEN}", text)


def _without_user(match: re.Match[str]) -> str:
    is_container = match[1].lower() in _AZURE and ":" not in match[2]
    return match[0] if is_container else f"{match[1]}://{HIDDEN}@"


def _without_signed_query(match: re.Match[str]) -> str:
    return match[1] + HIDDEN if re.search(_KEY, match[2], re.I) else match[0]
