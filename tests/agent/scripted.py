"""A model that follows a script, behind an OpenAI-compatible and an Anthropic-compatible API on a loopback port."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An HTTP answer in place of a model's reply."""

    status: int
    body: str = "{}"
    headers: tuple = ()


def call(name, /, **arguments):
    return [(name, json.dumps(arguments))]


def prepare(action):
    return call("prepare", action=action)


class ScriptedModel:
    """Each reply is text, a list of calls, a `Raw`, or a function of the request. The last one repeats."""

    def __init__(self):
        self.replies = ["No script."]
        self.requests = []
        self.headers = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = model._answer(self.path, request, self.headers)
                self.send_response(answer.status)
                for header in answer.headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def will(self, *replies):
        self.replies = list(replies)

    @property
    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def _answer(self, path, request, headers):
        self.requests.append(request)
        self.headers.append({name.lower(): value for name, value in headers.items()})
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        events = _anthropic(reply) if "/messages" in path else _openai(reply, len(self.requests))
        return Raw(200, "".join(events), (("Content-Type", "text/event-stream"),))


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _openai(reply, number):
    if isinstance(reply, str):
        deltas = [{"content": half} for half in _halves(reply)]
    else:
        deltas = []
        for index, (name, arguments) in enumerate(reply):
            first, rest = _halves(arguments)
            head = {"id": f"call_{number}_{index}", "type": "function", "function": {"name": name, "arguments": first}}
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in (head, {"function": {"arguments": rest}})]
    finish = {"delta": {}, "finish_reason": "stop" if isinstance(reply, str) else "tool_calls"}
    for choice in [*({"delta": delta} for delta in deltas), finish]:
        chunk = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        yield f"data: {json.dumps({**chunk, 'choices': [{'index': 0, **choice}]})}\n\n"
    yield "data: [DONE]\n\n"


def _anthropic(reply):
    if isinstance(reply, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    else:
        ((name, arguments),) = reply
        block = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": arguments}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    }
    for kind, fields in (
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ):
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
