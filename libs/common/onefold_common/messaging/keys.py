"""The names of Redis keys. A customer's name is quoted, so it cannot spell another's key."""

from urllib.parse import quote

FORMAT = "onefold:format"
REPLAYED = "onefold:replayed"


def of_service(service: str, kind: str) -> str:
    return f"onefold:{service}:{kind}"


def of_customer(service: str, kind: str, customer: str, *rest: str) -> str:
    return ":".join((of_service(service, kind), quote(customer, safe=""), *rest))


def document(customer: str, digest: str) -> str:
    return of_customer("bus", "document", customer, digest)


def answer(customer: str, command_id: str) -> str:
    return of_customer("bus", "answer", customer, command_id)
