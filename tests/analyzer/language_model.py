"""A loopback server that speaks the OpenAI protocol, and remembers what it was sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def dutiful(columns):
    entries = [
        {"id": column["id"], "label": f"L {column['column']}", "description": "From the model."}
        for column in columns
    ]
    return json.dumps({"columns": entries})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        self.server.requests.append(request)
        self.server.raw.append(f"{self.path}\n{self.headers}\n{body.decode()}")
        reply = self.server.answer(json.loads(request["messages"][-1]["content"]))
        if isinstance(reply, int):
            status, text = reply, "{}"
        else:
            message = {"role": "assistant", "content": reply}
            status, text = 200, json.dumps({"choices": [{"index": 0, "message": message}]})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def language_model(answer=dutiful):
    """`answer` takes the columns asked about, and gives the reply's text or an HTTP status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.raw = answer, [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.handle_error = lambda *_: None  # the client may have stopped waiting
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
