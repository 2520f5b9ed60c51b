"""An OpenAI-compatible server on loopback that plays other servers' quirks and faults."""

import json
import random
import re
import select
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "stand-in"
THOUGHT = "Let me think.\nIt could be 3, or 7. " * 20
EXHAUSTED = (
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)
THINGS = ["homes", "shops", "schools", "clubs", "offices", "streets"]
JUDGE_CUES = ("Verdict:", "Reason:")


def plausible(last_turn, chance):
    """A reply of the kind that the turn asks for."""
    if re.fullmatch(r"Q: .*", last_turn):
        thing, low = chance.choice(THINGS), chance.randrange(20, 40)
        return (
            f"want: kettle\nroute: demand\n{thing} in the town = about {low} to 90 {thing}\n"
            f"kettles in each = about 1 to 3 kettle/{thing}\n"
            f"answer = [{thing} in the town] * [kettles in each]"
        )
    if last_turn.endswith(JUDGE_CUES):
        return 'A count, as asked. {"score": 1.0}</answer> Anything else?'
    if last_turn.startswith("Question:"):
        homes = chance.choice([200, 300, 400])
        return f"Homes = {homes}\nItems per home = 2\nAnswer = {2 * homes}"
    return chance.choice(["20", "25", "30", "40"])


@dataclass
class Answer:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **fields):
    return Answer(status, {"error": {"message": message, **fields}}, headers or {})


def says(content, finish_reason="stop", **fields):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return Answer(body={"choices": [choice], **fields})


HANG, CUT_OFF, TRICKLE = Answer(-1), Answer(-2), Answer(-3)
FILTERED = error(400, "The prompt was filtered", param="prompt", code="content_filter")
FAULTS = [
    error(429, "Slow down", {"retry-after-ms": "5"}),
    error(500, "Oops"),
    error(200, "The provider is down", code=502),
    says("12", "error"),
    says(""),
    HANG,
    CUT_OFF,
    TRICKLE,
]


@dataclass
class StandIn:
    """A word or a sign is one token. Choice i is drawn with the seed plus i."""

    write: Callable = plausible
    owner: str = "someone"
    """With "llamacpp" or "ollama", that server's ways of reporting."""
    lists_models: bool | Answer = True
    key: str | None = None
    most_choices: int = 128
    """Further ones are silently left out."""
    slots: int = 128
    """More choices are refused."""
    refuses: tuple = ()
    thinking: str | None = None
    """Where thoughts go: "inline", "untagged" (no opening tag), "hidden", or a message's field."""
    thought: Callable = lambda body: THOUGHT
    """May be empty, for a request that the model does not think about."""
    refuses_to_stop_short: bool = False
    """Whether a limit that thoughts use up gives status 400."""
    one_at_a_time: bool = False
    usage: bool = True
    context: int = 100_000
    latency: float = 0.0
    failure_rate: float = 0.0
    fault: Callable = lambda body: None
    """May return an `Answer` to send instead."""

    def __enter__(self):
        self.bodies, self.keys, self.failures = [], set(), []
        self.peak = self.busy = 0
        self._attempts = Counter()
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._turn = threading.Lock() if self.one_at_a_time else nullcontext()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, path, key, body, is_gone):
        self.keys.add(key)
        if self.key and key != self.key:
            return error(401, f"Incorrect API key provided: {key}")
        if path == "/v1/models" and self.lists_models:
            listing = Answer(body={"data": [{"id": MODEL, "owned_by": self.owner}]})
            return listing if self.lists_models is True else self.lists_models
        if path != "/v1/chat/completions":
            return Answer(404, "404 page not found")
        with self._lock:
            self.bodies.append(body)
            self.busy += 1
            self.peak = max(self.peak, self.busy)
        with self._turn:
            self._closing.wait(0 if is_gone() else self.latency)
        with self._lock:
            self.busy -= 1
        answer = self.fault(body) or self._failure(body) or self._refusal(body)
        if answer is HANG:
            self._closing.wait()
        return answer or self._completion(body)

    def _failure(self, body):
        text = json.dumps(body)
        self._attempts[text] += 1
        chance = random.Random(f"{self._attempts[text]} {text}")
        if chance.random() >= self.failure_rate:
            return None
        self.failures.append(fault := chance.choice(FAULTS))
        return fault

    def _refusal(self, body):
        if body["model"] != MODEL and self.owner != "llamacpp":
            return error(404, f"model '{body['model']}' not found")
        for name in body:
            if name in self.refuses:
                return error(400, f"Unsupported parameter: '{name}'.")
        if body.get("n", 1) > self.slots:
            return error(400, "n_cmpl cannot be greater than the number of slots")
        roles = [message["role"] for message in body["messages"]]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return error(400, "Roles must alternate, and end with the user")
        if _prompt_tokens(body) > self.context and self.owner != "ollama":
            return error(400, "The request is too long", type="exceed_context_size_error")
        return None

    def _completion(self, body):
        choices = [self._choice(body, i) for i in range(min(body.get("n", 1), self.most_choices))]
        lengths = [choice.pop("tokens") for choice in choices]
        usage = {"prompt_tokens": _prompt_tokens(body), "completion_tokens": sum(lengths)}
        usage["total_tokens"] = sum(usage.values())
        if self.refuses_to_stop_short and not choices[0]["message"]["content"]:
            return error(400, EXHAUSTED, type="invalid_request_error")
        if self.thinking == "hidden":
            shown = (len(_tokens(choice["message"]["content"] or "")) for choice in choices)
            usage["completion_tokens"] = sum(shown)
        completion = {"choices": choices, "usage": usage if self.usage else None}
        if self.owner == "llamacpp":
            usage["completion_tokens"] = lengths[0]
            usage["total_tokens"] = usage["prompt_tokens"] + lengths[0]
            completion["timings"] = {"cache_n": 2}
        elif self.owner == "ollama":
            completion["system_fingerprint"] = "fp_ollama"
            if usage["prompt_tokens"] > self.context:
                usage["prompt_tokens"] = self.context // 2
                del usage["total_tokens"]
        else:
            usage["prompt_tokens_details"] = {"cached_tokens": 0}
        return Answer(body=completion)

    def _choice(self, body, index):
        chance = random.Random(body.get("seed", 0) + index)
        text = self.write(body["messages"][-1]["content"], chance)
        if "response_format" in body:
            text = json.dumps({"lines": text.split("\n")})
        if thinks := self.thinking and self.thought(body):
            text = f"{'<think>' * (self.thinking != 'untagged')}{thinks}</think>\n\n{text}"
        for stop in body.get("stop", []):
            text = text.partition(stop)[0]
        tokens, limit = _tokens(text), body.get("max_tokens") or body["max_completion_tokens"]
        message = {"content": "".join(tokens[:limit])}
        if thinks and self.thinking not in ("inline", "untagged"):
            thought, _, content = message["content"].removeprefix("<think>").partition("</think>")
            message = {self.thinking: thought, "content": content or None}
            message.pop("hidden", None)
        return {
            "index": index,
            "message": message,
            "finish_reason": "length" if len(tokens) > limit else "stop",
            "tokens": min(len(tokens), limit),
        }


@contextmanager
def socks_proxy(server, relayed):
    """A SOCKS5 proxy's address. The stand-in answers whatever comes through it."""

    class Tunnel(_Handler):
        def handle(self):
            self.rfile.read(3)  # The greeting, with no password.
            self.wfile.write(b"\5\0")
            relayed.append(self.rfile.read(10))  # The request for an IPv4 address.
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            super().handle()

    with _Server(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.stand_in = server
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield f"socks5://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def _tokens(text):
    return re.findall(r" ?\w+|[^\w]", text)


def _prompt_tokens(body):
    return sum(4 + len(_tokens(message["content"])) for message in body["messages"])


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(sent := self.rfile.read(length)) < length:  # The client was killed.
            return
        body = json.loads(sent or "null")
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        answer = self.server.stand_in.answer(self.path, key, body, self._is_gone)
        if answer is HANG:
            return
        if answer is TRICKLE:
            self._trickle()
            return
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        length = len(data)
        if answer is CUT_OFF:
            answer, data, length = Answer(), b'{"choices": [{"mess', 500
        with suppress(ConnectionError):
            self.send_response(answer.status)
            headers = {"Content-Type": "application/json", "Content-Length": length}
            for name, value in (headers | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST

    def _is_gone(self):
        """A client that has sent its whole request is readable only once it hangs up."""
        return bool(select.select([self.connection], [], [], 0)[0])

    def _trickle(self):
        with suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            while not self._is_gone():
                self.wfile.write(b" ")
                time.sleep(0.02)

    def log_message(self, *_):
        pass
