"""Templates and static files."""

from hashlib import blake2b
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from onefold_gateway.web import wording
from onefold_gateway.web.formatting import FILTERS

STATIC_FOLDER = Path(__file__).with_name("static")

# Their address changes with their content, so browsers may keep them for ever.
_CONTENT = b"".join(path.read_bytes() for path in sorted(STATIC_FOLDER.rglob("*.*")))
STATIC_PATH = f"/static/{blake2b(_CONTENT, digest_size=6).hexdigest()}"

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(FILTERS)
_templates.globals.update(static=lambda name: f"{STATIC_PATH}/{name}", words=wording)
_templates.globals["ui"] = _templates.get_template("parts/ui.html").module


def render(template: str, status_code: int, /, **values: object) -> HTMLResponse:
    text = _templates.get_template(template).render(values)
    return HTMLResponse(text, status_code)
