"""One JSON object a line, with secrets struck out whoever logged them."""

import logging
import re

import structlog

_SECRETS = re.compile(
    r"""(?<=://)[^/@\s"]*:[^/@\s"]*(?=@)       # a password in an address
      | \b(?:mr|whsec)_[\w+/=-]{20,}           # an API key or a webhook's secret
      | (?<=/v1/files/)[\w.-]+                 # a folder's signed link
      | (?:(?<=Signature=)|(?<=Credential=)|(?<=Security-Token=))[^&\s"\\]+""",
    re.VERBOSE,
)

log = structlog.get_logger("matchreel")


def redact(text: str) -> str:
    return _SECRETS.sub("***", text)


def log_as_json() -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    as_json = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=lambda *entry: redact(str(as_json(*entry))), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("matchreel").setLevel(logging.INFO)
    logging.captureWarnings(True)
