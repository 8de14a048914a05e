"""The base of what a service shows of its state."""

from typing import ClassVar

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import ServiceName


class View(Contract):
    """One per service and customer. Its defaults describe a customer who has done nothing yet."""

    owner: ClassVar[ServiceName]
    stored_format: ClassVar[int] = 1
