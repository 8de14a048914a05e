"""The identity rules in plain Python, as docs/identity.md words them. Slow and obvious."""

from collections import Counter, defaultdict
from itertools import permutations

STRENGTH = ["person", "email", "phone", "object", "device"]
UNDATED = float("-inf")


def components(nodes, edges):
    group = {node: frozenset([node]) for node in nodes}
    for a, b in edges:
        if a in group and b in group and group[a] is not group[b]:
            merged = group[a] | group[b]
            group.update(dict.fromkeys(merged, merged))
    return group


def profiles_of_rows(configuration, rows, blocked=(), trusted=()):
    """For rows of (time, [(type, value), ...]) in column order: each one's profile, or None."""
    kinds = {kind.name: kind for kind in configuration.identifier_types}

    def role(node):
        kind = kinds[node[0]]
        return "phone" if kind.role == "person" and kind.format == "phone" else kind.role

    def rank(node):
        return STRENGTH.index(role(node)), node[0]

    rows = [(time, [node for node in nodes if node not in blocked]) for time, nodes in rows]
    last = defaultdict(dict)  # node -> neighbour -> when last seen together
    for time, nodes in rows:
        for a, b in permutations(set(nodes), 2):
            last[a][b] = max(last[a].get(b, UNDATED), UNDATED if time is None else time)
    edges = [(a, b) for a in last for b in last[a]]
    nodes = {node for _, held in rows for node in held}
    strong = {node for node in nodes if role(node) in ("person", "email")}

    def is_shared(node):
        guards = kinds[node[0]].guards
        values = Counter(
            other[0] for other in last[node] if other in strong and other[0] != node[0]
        )
        devices = [other for other in last[node] if role(other) == "device"]
        most = guards.max_strong_values or (5 if role(node) == "email" else 10)
        if max(values.values(), default=0) > most or len(devices) > guards.max_devices:
            return True
        with_strangers = sum(
            any(
                other != node and (role(other) == "email" or other not in last[node])
                for other in last[device]
                if other in strong
            )
            for device in devices
        )
        return (
            role(node) == "email"
            and len(devices) > guards.shared_login_devices
            and with_strangers > len(devices) * guards.shared_login_share
        )

    person = components({n for n in strong if n in trusted or not is_shared(n)}, edges)

    def people(weak):
        return {person[other] for other in last[weak] if other in person}

    def conflict(known):
        return any(n > 1 for n in Counter(t for p in known for t in {m[0] for m in p}).values())

    def last_seen_with(weak, among):
        options = [other for other in last[weak] if other in among]
        return min(options, key=lambda o: (-last[weak][o], o[1], rank(o)), default=None)

    weak = {
        node
        for node in nodes - strong
        if node in trusted or len(people(node)) <= kinds[node[0]].guards.max_known_people
    }
    contested = {node for node in weak if conflict(people(node))}
    group = components(person.keys() | weak - contested, edges)
    troubled = {g for g in group.values() if conflict({person[n] for n in g if n in person})}

    def home(node):
        if node in person:
            return person[node] if group[node] in troubled else group[node]
        if node not in contested and group[node] not in troubled:
            return group[node]
        owner = last_seen_with(node, person) or last_seen_with(last_seen_with(node, weak), person)
        return home(owner) if owner else frozenset([node])

    profiles = defaultdict(set)
    for node in person.keys() | weak:
        profiles[home(node)].add(node)

    def fitted(members, roles_kept):
        limits = configuration.profile_limits
        if (
            len(members & strong) <= limits.max_strong_identifiers
            and sum(role(node) == "device" for node in members) <= limits.max_devices
        ):
            return [frozenset(members)]
        kept = [(a, b) for a, b in edges if {role(a), role(b)} <= set(STRENGTH[:roles_kept])]
        parts = set(components(members, kept).values())
        return [fit for part in parts for fit in fitted(part, roles_kept - 1)]

    profile = {
        n: part for members in profiles.values() for part in fitted(members, 2) for n in part
    }
    return [
        next((profile[node] for node in sorted(held, key=rank) if node in profile), None)
        for _, held in rows
    ]
