"""Connects aiokafka's clients to the brokers that the settings name."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from schemas.errors import GistlineError, SettingsError
from schemas.settings.kafka import KafkaSettings

_STOP_SECONDS = 3


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """The arguments that every aiokafka client shares."""
    if not settings.brokers:
        raise SettingsError("No Kafka broker is named. Give --brokers HOST:PORT, or set GISTLINE_KAFKA_BROKERS.")
    protocol = "SSL" if settings.tls else "PLAINTEXT"
    options: dict[str, Any] = {
        "bootstrap_servers": [broker.strip() for broker in settings.brokers.split(",")],
        "client_id": "gistline",
        "request_timeout_ms": 20_000,
        "security_protocol": f"SASL_{protocol}" if settings.username else protocol,
    }
    if settings.tls:
        options["ssl_context"] = _tls_context(settings)
    elif settings.ca_file or settings.cert_file:
        raise SettingsError("kafka.ca_file and kafka.cert_file need kafka.tls = true.")
    if settings.username:
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.username
        options["sasl_plain_password"] = settings.password
    return options


@asynccontextmanager
async def connected(kind: Any, settings: KafkaSettings, **options: Any) -> AsyncIterator[Any]:
    """Start an AIOKafkaProducer, AIOKafkaConsumer or AIOKafkaAdminClient, and stop it afterwards."""
    client = kind(**client_options(settings), **options)
    try:
        try:
            await client.start()
        except (KafkaError, ValueError) as error:
            raise GistlineError(
                f"Cannot connect to Kafka at {settings.brokers}. Is it running, and are TLS and SASL set to match it? "
                f"({error})"
            ) from None
        yield client
    finally:
        await close(client)


async def close(client: Any) -> None:
    """While a broker is down, aiokafka's own `stop` may wait for ever, or raise a CancelledError that is not ours."""
    if hasattr(client, "stop"):
        await asyncio.wait([stopping := asyncio.create_task(client.stop())], timeout=_STOP_SECONDS)
        stopping.cancel()
    await (client.client if isinstance(client, AIOKafkaProducer) else client._client).close()


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or None)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file)
    except OSError as error:
        raise SettingsError(f"Cannot load kafka.ca_file or kafka.cert_file: {error}") from None
    return context
