"""Every field's label and description: the model's where it gave them, else the rules'."""

from collections.abc import Callable, Collection

from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.labels import rules
from onefold_analyzer.labels.briefs import Labeller, Wording, brief
from onefold_analyzer.reasoning.reading import Reading


def wordings(
    facts: Facts,
    reading: Reading,
    labeller: Labeller | None,
    settled: Collection[FieldFacts],
    heartbeat: Callable[[], None],
) -> dict[FieldFacts, Wording]:
    """The model is asked about the fields of used tables that are not `settled`, events first."""
    shown = [
        field
        for kind in ("event", "user")
        for field in facts.fields
        if reading.tables[field.table].type == kind and field not in settled
    ]
    briefs = [made for field in shown if (made := brief(field))] if labeller else []
    replies = labeller(briefs, heartbeat) if labeller and briefs else {}
    silence = Wording(label="", description="")
    return {
        field: Wording(
            label=reply.label or rules.label(field.path.name),
            description=reply.description or rules.description(field, reading),
        )
        for field in facts.fields
        for reply in [replies.get(field.number, silence)]
    }
