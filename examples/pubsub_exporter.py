"""Fetches the file of every finished export, on hearing of it from Pub/Sub."""

from google.cloud import pubsub_v1
from uploader import arguments, handle


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--subscription", required=True, help="with message ordering enabled")
    options = parser.parse_args()

    def receive(message: pubsub_v1.subscriber.message.Message) -> None:
        handle(message.data, options)
        message.ack()

    with pubsub_v1.SubscriberClient() as subscriber:
        subscriber.subscribe(options.subscription, receive).result()


if __name__ == "__main__":
    main()
