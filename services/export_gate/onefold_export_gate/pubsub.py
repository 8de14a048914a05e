"""Publishing to Pub/Sub, in order for each customer."""

from collections.abc import Sequence

from google.api_core.exceptions import GoogleAPIError
from google.auth.exceptions import GoogleAuthError
from google.pubsub_v1 import PublisherClient, PubsubMessage

from onefold_common.errors import Outage
from onefold_common.settings import Settings
from onefold_export_gate.state import Relayed

_PATIENCE_SECONDS = 30


def publish(settings: Settings, customer: str, events: Sequence[Relayed]) -> None:
    """Returns once Pub/Sub holds them all.

    One request keeps them in order. The batching publisher is of no use here: with ordering on,
    it retries for ever in a thread of its own, and could deliver after a later attempt has.
    """
    messages = [
        PubsubMessage(
            data=event.body.encode(),
            ordering_key=customer,
            attributes={
                "content-type": "application/cloudevents+json",
                "id": event.id,
                "type": event.type,
                "customer": customer,
            },
        )
        for event in events
    ]
    try:
        options = {"api_endpoint": settings.pubsub_endpoint or None}
        with PublisherClient(client_options=options) as client:
            client.publish(
                topic=settings.pubsub_topic,
                messages=messages,
                retry=None,
                timeout=_PATIENCE_SECONDS,
            )
    except (GoogleAPIError, GoogleAuthError) as error:
        # A missing topic or permission too: the events wait until the operator has mended it.
        raise Outage(
            f"Pub/Sub did not take the events ({type(error).__name__}).",
            "Check ONEFOLD_PUBSUB_TOPIC, and the export gate's right to publish to it.",
        ) from None
