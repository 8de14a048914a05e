"""All that a Redis holds, for tests that look for planted values."""

import zlib

from redis import Redis


def everything_in(redis_url):
    """Every key and value as bytes, with compressed documents opened."""
    with Redis.from_url(redis_url) as redis:
        readers = {
            b"string": redis.get,
            b"hash": redis.hgetall,
            b"stream": redis.xrange,
            b"set": redis.smembers,
            b"list": lambda key: redis.lrange(key, 0, -1),
            b"zset": lambda key: redis.zrange(key, 0, -1),
            b"none": lambda key: None,
        }
        held = {key: readers[redis.type(key)](key) for key in redis.scan_iter()}
    assert held
    documents = [zlib.decompress(value) for key, value in held.items() if b":document:" in key]
    return _flat([held, documents])


def _flat(held):
    if isinstance(held, dict | list | tuple | set):
        return b" ".join(map(_flat, held.items() if isinstance(held, dict) else held))
    return held or b""
