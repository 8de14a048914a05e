import json
import subprocess
import sys

PROGRAM = """
import asyncio, logging, threading, warnings, structlog
from onefold_common.errors import BadInput
from onefold_common.logging import configure_logging

configure_logging()
value = "anna" + "@planted.example"

def fail():
    try:
        raise KeyError(value)
    except KeyError as error:
        raise ValueError(value) from error

async def forget_a_task():
    async def task():
        fail()
    asyncio.create_task(task())
    await asyncio.sleep(0)

structlog.contextvars.bind_contextvars(correlation_id="trace")
try:
    fail()
except ValueError:
    structlog.get_logger().exception("ours")
    logging.getLogger("library").exception(f"cannot read {value}")
    logging.getLogger("uvicorn.error").exception("Exception in ASGI application")
logging.getLogger("library").warning("cannot read %s", value)
warnings.warn(value)
for _ in range(100):
    logging.getLogger("aiokafka").error("Unable to connect")
structlog.get_logger().error("refused", exc_info=BadInput("No such table."))
asyncio.run(forget_a_task())
thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


def test_every_line_is_json_and_no_value_gets_into_one():
    output = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert output.stdout == ""
    assert "planted" not in output.stderr
    lines = [json.loads(line) for line in output.stderr.splitlines()]
    assert [line.get("error") for line in lines] == [
        *["ValueError"] * 3,
        *(None, None, None, "BadInput: No such table."),
        *["ValueError"] * 3,
    ]
    assert lines[0]["correlation_id"] == lines[1]["correlation_id"] == "trace"
    assert lines[0]["frames"][-1].endswith(" fail")
