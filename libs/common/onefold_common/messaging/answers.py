"""Answers to commands. Each goes on the bus, and to a list in Redis where a gateway waits."""

from onefold_common.contracts.envelope import Answer, CommandRefused, Message
from onefold_common.messaging import keys, wire
from onefold_common.messaging.dead_letters import DeadLetter
from onefold_common.messaging.transaction import Transaction

WAITING_SECONDS = 30


def send(transaction: Transaction, answer: Answer, command: Message) -> bytes:
    """Returns the answer's body, for a repeat of the command to get again."""
    body = transaction.send(answer.caused_by(command))
    _hand_over(transaction, command, body)
    return body


def send_again(transaction: Transaction, command: Message, body: bytes) -> None:
    transaction.send_packet(wire.Packet(Answer.topic(), command.customer, body))
    _hand_over(transaction, command, body)


def refuse_dead_letter(
    transaction: Transaction, envelope: wire.CloudEvent, letter: DeadLetter
) -> None:
    refusal = CommandRefused(
        command_id=envelope.id,
        code="failed" if letter.reason == "failed" else "invalid",
        reason=f"The command could not be handled ({letter.detail.rstrip('.')}).",
        remedy=f"An operator can find it among the dead letters as {letter.id}.",
    )
    send(transaction, refusal, Message.model_construct(id=envelope.id, customer=envelope.customer))


def _hand_over(transaction: Transaction, command: Message, body: bytes) -> None:
    key = keys.answer(command.customer, command.id)
    transaction.add("RPUSH", key, body)
    transaction.add("EXPIRE", key, WAITING_SECONDS)
