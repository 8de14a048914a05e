from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import new_id
from onefold_common.messaging.parts import PartStore
from onefold_common.messaging.redis_clients import async_redis
from onefold_common.messaging.transaction import Transaction, load_script
from onefold_common.settings import Settings


class Leaf(Contract):
    text: str
    at: datetime = datetime(2026, 1, 1, tzinfo=UTC)


class Branch(Contract):
    leaves: tuple[Leaf, ...] | None = None
    numbers: tuple[int, ...] = ()


class Tree(Contract):
    branch: Branch | None = None
    named: dict[str, Leaf] | None = None


leaves = st.builds(Leaf, text=st.sampled_from(["a", "b", 'é"', "__all__"]))
trees = st.builds(
    Tree,
    branch=st.none()
    | st.builds(Branch, leaves=st.none() | st.lists(leaves, max_size=4).map(tuple)),
    named=st.none() | st.dictionaries(st.text("xy.", max_size=2), leaves, max_size=3),
)


@pytest.fixture
async def redis(redis_url):
    async with async_redis(Settings(redis_url=redis_url)) as client:
        yield client


def store(redis):
    return PartStore(redis, "analyzer", "state", Tree, 1)


async def write(redis, writer, customer, value):
    transaction = Transaction("analyzer")
    snapshot = writer.save(transaction, customer, await writer.load(customer), value)
    assert await load_script(redis, "transaction.lua")(args=transaction.arguments())
    writer.remember(customer, snapshot)
    return transaction.arguments()


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(history=st.lists(trees, min_size=1, max_size=5))
async def test_any_history_reads_back_and_leaves_nothing_behind(redis, history):
    writers, follower, customer = [store(redis), store(redis)], store(redis), new_id()
    for turn, tree in enumerate(history):
        await write(redis, writers[turn // 2 % 2], customer, tree)
        assert (await follower.load(customer)).value == tree
        assert (await store(redis).load(customer)).value == tree
    last = history[-1]
    distinct = {*((last.branch and last.branch.leaves) or ()), *(last.named or {}).values()}
    assert await redis.hlen(follower.key(customer)) == len(distinct) + 3


async def test_an_edit_writes_and_parses_one_part(redis):
    writer, reader = store(redis), store(redis)
    many = tuple(Leaf(text=str(number) * 2000) for number in range(200))
    await write(redis, writer, "acme", Tree(branch=Branch(leaves=many)))
    before = (await reader.load("acme")).value.branch.leaves
    edited = Tree(branch=Branch(leaves=(Leaf(text="new"), *many[1:])))
    written = await write(redis, writer, "acme", edited)
    assert sum(len(word) for word in written if isinstance(word, bytes)) < 10_000
    after = (await reader.load("acme")).value.branch.leaves
    assert [old is new for old, new in zip(before, after, strict=True)] == [False] + [True] * 199


async def test_a_stale_writer_changes_nothing(redis):
    writer, transaction = store(redis), Transaction("analyzer")
    writer.save(transaction, "acme", await writer.load("acme"), Tree(named={"a": Leaf(text="a")}))
    await write(redis, store(redis), "acme", Tree(branch=Branch()))
    assert not await load_script(redis, "transaction.lua")(args=transaction.arguments())
    assert (await writer.load("acme")).value == Tree(branch=Branch())
