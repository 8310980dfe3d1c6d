"""A scripted model, as an asker and as a loopback server, and the small run that it is asked about."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from trajdebug.ingest import Call, Run, Step
from trajdebug.llm.messages import Reply, parse

CONFLICT = {
    "step": 3,
    "kind": "task",
    "object": "the seat class",
    "commitment": '"seat": "business"',
    "reference": {"step": 0, "text": "Economy seats only"},
    "explanation": "It booked business class although only economy was allowed.",
    "contradicts": True,
}
MARK = {"step": 4, "text": "Your business seat is booked"}
VERDICT = {
    "reasoning": "The booking breaks the rule.",
    "ranking": [
        {"step": 3, "probability": 0.8, "summary": "It booked a business seat."},
        {"step": 2, "probability": 0.1, "summary": "It looked at the wrong fares."},
    ],
    "advice": "Check the fare class against the request before booking.",
    "applies_when": "booking under a fare rule",
    "cause": "Acted against a stated limit",
    "evidence": CONFLICT,
    "errors": [{**CONFLICT, "mark": MARK}],
}


def train_run(*, run_id="train", filler=0, **changes):
    """Step 3 breaks the task's rule. ``filler`` adds harmless steps after the fourth."""
    steps = [
        {"text": "I will look up the trains to Lyon."},
        {
            "calls": [
                Call(
                    name="list_fares", arguments='{"to": "Lyon"}', result="TGV-6611: economy 40, business 95"
                )
            ]
        },
        {
            "calls": [
                Call(name="book_seat", arguments='{"train": "TGV-6611", "seat": "business"}', result="ok")
            ]
        },
        {"text": "Your business seat is booked, and 95 euros were charged."},
        *(
            {"text": f"Reminder {n} for TGV-6611. " + "Nothing else has changed. " * 20}
            for n in range(filler)
        ),
    ]
    numbered = [Step(step=n, message=n, actor="clerk", **fields) for n, fields in enumerate(steps, 1)]
    task = "Book me a train to Lyon. Economy seats only."
    return Run(id=run_id, file=f"{run_id}.json", task=task, steps=numbered).model_copy(update=changes)


def good_answer(prompt):
    """What a careful model would reply to any question about ``train_run``."""
    form = prompt.rpartition("Reply in this form")[2]
    if '"ranking"' in form or '"errors"' in form:
        return VERDICT
    if '"groups"' in form:
        return {"groups": [{"object": "the fare rule", "triggers": [1, 2]}]}
    if '"triggers"' in form:
        number = int(re.search(r"Examine step (\d+)", prompt)[1])
        repeat = {**CONFLICT, "step": 4, "object": "seat", "commitment": MARK["text"]}
        return {"triggers": [conflict for conflict in (CONFLICT, repeat) if conflict["step"] == number]}
    return {"resolution": None, "mark": MARK} if '"mark"' in form else {"ready": True}


class ScriptedAsker:
    """Answers by the first word of a question's name, and with ``good_answer`` where it has no script."""

    def __init__(self, **script):
        self.script = script
        self.rounds = []

    @property
    def questions(self):
        return [question for asked in self.rounds for question in asked]

    def ask(self, questions):
        self.rounds += [questions] if questions else []
        return [self._answer(question) for question in questions]

    def _answer(self, question):
        scripted = self.script.get(question.name) or self.script.get(question.name.partition("-")[0])
        if isinstance(scripted, Exception):
            return scripted
        return parse(question, Reply(content=json.dumps(scripted or good_answer(question.prompt))))


def completion(content, finish="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def says(content, finish="stop", **message):
    return 200, completion(content, finish, **message), {}


def fails(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): v for name, v in headers.items()}


class ModelServer(ThreadingHTTPServer):
    """Plays ``script`` a response a request, then asks ``policy``, and where that gives None answers well."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.policy = [], lambda body: None
        self.requests, self.times, self.keys = [], [], []
        self.open = threading.Event()
        """Cleared to hold every response back."""
        self.open.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out or was cancelled has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(body)
        server.times.append(time.monotonic())
        server.keys.append(self.headers["authorization"])
        response = server.script.pop(0) if server.script else server.policy(body)
        server.open.wait()
        status, payload, headers = response or says(json.dumps(good_answer(body["messages"][-1]["content"])))
        is_page = isinstance(payload, str)
        data = (payload if is_page else json.dumps(payload)).encode()
        self.send_response(status)
        kind = "text/html" if is_page else "application/json"
        for name, value in {"content-type": kind, "content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
