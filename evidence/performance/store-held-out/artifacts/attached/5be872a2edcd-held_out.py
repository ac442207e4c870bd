"""The store on logs that it was not tuned on, captured afresh from real programs.

Needs `nginx`, `redis-server`, `redis-benchmark`, `strace`, and the Python packages in
`.ci/requirements.txt`.
"""

import http.client
import logging
import random
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import WORK, Argv, leave_report, run, store_counts

AGENTS = [
    "curl/8.5.0",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "python-requests/2.32.3",
]


@contextmanager
def running(argv: Argv, output: Path, port: int) -> Iterator[None]:
    with output.open("w") as log, subprocess.Popen(argv, stdout=log, stderr=log) as process:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def nginx(logs: Path) -> None:
    """Access and error logs of 40,000 requests for this machine's documentation files."""
    port, chance, root = free_port(), random.Random(1), Path("/usr/share/doc")
    config = logs.parent / "nginx.conf"
    server = f"listen 127.0.0.1:{port}; root {root}; access_log {logs}/access.log;"
    config.write_text(f"daemon off; pid nginx.pid; events {{}} http {{ server {{ {server} }} }}")
    paths = [f"/{path.relative_to(root)}" for path in sorted(root.glob("*/*")) if " " not in path.name]
    with running(["nginx", "-p", logs.parent, "-c", config, "-e", "stderr"], logs / "error.log", port):
        client = http.client.HTTPConnection("127.0.0.1", port)
        for _ in range(40_000):
            path = paths[int(len(paths) * chance.random() ** 3)]
            path += chance.choices(["", f"?v={chance.randrange(10**6)}", ".bak"], [16, 3, 1])[0]
            client.request("HEAD", path, headers={"User-Agent": chance.choice(AGENTS)})
            client.getresponse().read()


def redis(logs: Path) -> None:
    """The server's debug log, and `MONITOR`, under redis-benchmark."""
    port = free_port()
    server = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--loglevel", "debug"]
    monitor = ["redis-cli", "-p", str(port), "monitor"]
    with (
        running([*server, "--dir", logs.parent], logs / "server.log", port),
        running(monitor, logs / "monitor.log", port),
    ):
        run(["redis-benchmark", "-p", str(port), "-q", "-n", "4000", "-r", "100000", "-c", "8"])
        run(["redis-benchmark", "-p", str(port), "-q", "-n", "4000", "-k", "0", "-t", "get"])


def strace(logs: Path) -> None:
    """Python importing a dozen large modules, and `tar` reading the C headers."""
    script = f"{sys.executable} -c 'import asyncio, unittest, pydoc, sqlite3, xml.dom.minidom'"
    script += "; tar -cf - /usr/include 2>&- | cksum"
    run(["strace", "-f", "-tt", "-T", "-o", logs / "strace.log", "sh", "-c", script])


def opentelemetry(logs: Path) -> None:
    """Four services in one file, through the Python SDK's JSON file exporter."""
    from opentelemetry.exporter.otlp.json.file._log_exporter import FileLogExporter
    from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
    from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    chance, tracer = random.Random(1), TracerProvider().get_tracer("shop")
    providers, loggers = [], []
    for name in ("gateway", "cart", "payment", "mail"):
        provider = LoggerProvider(resource=Resource.create({"service.name": name}))
        provider.add_log_record_processor(BatchLogRecordProcessor(FileLogExporter(logs / "otlp.jsonl")))
        logger = logging.Logger(name)
        logger.addHandler(LoggingHandler(logger_provider=provider))
        providers.append(provider)
        loggers.append(logger)
    gateway, cart, payment, mail = loggers
    for request in range(6000):
        user, order = chance.randrange(500), uuid.UUID(int=chance.getrandbits(128))
        with tracer.start_as_current_span("request"):
            gateway.info("POST /checkout for user %d", user, extra={"http.status": 200})
            cart.info("order %s holds %d items", order, chance.randrange(1, 9))
            if chance.random() < 0.1:
                payment.warning("card declined for order %s", order)
            else:
                payment.info("charged %.2f EUR for order %s", chance.uniform(1, 300), order)
                mail.info("receipt sent to user%d@example.org", user)
        if request % 20 == 19:
            for provider in providers:
                provider.force_flush()
    for provider in providers:
        provider.shutdown()


for capture in (nginx, redis, strace, opentelemetry):
    logs = WORK / capture.__name__
    logs.mkdir()
    capture(logs)
    counts = store_counts(logs)
    leave_report(f"store-{logs.name}", bytes=counts["stored_bytes"])
    leave_report(f"zstd-{logs.name}", bytes=counts["reference_bytes"])
