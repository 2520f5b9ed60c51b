"""The ways that users call the product, each doing the tasks that `benchmarks.timings` times.

A way starts its process, if it keeps one, and has a method for each task that it offers. An export
is of the sheet that `calc` was last given, and a follow-up is to that sheet too.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx

from benchmarks.command import FERMI

_LIBRARY = """
import sys, fermi_mcts as fermi
for line in sys.stdin:
    exec(line)
    print("done")
"""


class Failed(Exception):
    """The call was refused, as it is by a checkout without the feature."""


class Way:
    def __init__(self, environment: dict[str, str], folder: Path, docs: Path | None = None) -> None:
        self.environment, self.folder, self.docs = environment, folder, docs
        self.flags = ["--docs", str(docs)] if docs else []
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """Returns when it is ready for a call."""

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()

    def _spawn(self, *command: str) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._process = subprocess.Popen(command, env=self.environment, encoding="utf-8", **pipes)

    def _say(self, line: str) -> None:
        try:
            print(line, file=self._process.stdin, flush=True)
        except BrokenPipeError:
            raise Failed("Its process has ended.") from None

    def _hear(self, last: str) -> str:
        """All lines up to one that has the pattern."""
        heard = ""
        for line in self._process.stdout:
            heard += line
            if re.search(last, line):
                return heard
        raise Failed(heard)


class Command(Way):
    def version(self) -> None:
        self._run("--version")

    def ask(self, question: str) -> None:
        self._run("ask", question, *self.flags)

    def follow_up(self, request: str) -> None:
        self._run("ask", request, "--from", self.folder / "run.json")

    def lookup(self, name: str) -> None:
        self._run("lookup", name)

    def calc(self, sheet: Path) -> None:
        (run := self.folder / "run.json").unlink(missing_ok=True)
        self._run("calc", sheet, "--save", run)

    def export(self, out: Path) -> None:
        self._run("export", self.folder / "run.json", out)

    def batch(self, questions: Path) -> None:
        self._run("batch", questions, "--out", questions.with_suffix(".csv"))

    def _run(self, *arguments: str | Path) -> None:
        run = subprocess.run([*FERMI, *arguments], env=self.environment, capture_output=True)
        if run.returncode:
            raise Failed(run.stderr.decode(errors="replace"))


class Prompt(Way):
    def start(self) -> None:
        self._spawn(*FERMI, "ask", *self.flags)
        self._type("")

    def ask(self, question: str) -> None:
        self._type(f"new\n{question}")

    def follow_up(self, request: str) -> None:
        self._type(request)

    def calc(self, sheet: Path) -> None:
        self._type(f"open {sheet}")

    def export(self, out: Path) -> None:
        self._type(f"export {out}")

    def _type(self, line: str) -> None:
        self._say(f"{line}\nhelp")
        if complaint := re.search("^fermi: .*", self._hear("Ctrl-D"), re.MULTILINE):
            raise Failed(complaint[0])


class Library(Way):
    def start(self) -> None:
        self._spawn(sys.executable, "-c", _LIBRARY)
        self._do("fermi.estimate")

    def ask(self, question: str) -> None:
        self._do(f"fermi.estimate({question!r}, docs={self.docs and str(self.docs)!r})")

    def follow_up(self, request: str) -> None:
        self._do(f"fermi.estimate({request!r}, earlier=run)")

    def lookup(self, name: str) -> None:
        self._do(f"fermi.lookup({name!r})")

    def calc(self, sheet: Path) -> None:
        self._do(f"run = fermi.calc({sheet.read_text('utf-8')!r})")

    def export(self, out: Path) -> None:
        self._do(f"fermi.export(run, {str(out)!r})")

    def _do(self, statement: str) -> None:
        self._say(statement)
        self._hear("^done$")


class Web(Way):
    """The JSON API, and for a follow-up the page's own routes."""

    def start(self) -> None:
        self.environment = self.environment | {"FERMI_DATA": str(self.folder / "data")}
        self._spawn(*FERMI, "serve", "--no-browser", "--port", "0", *self.flags)
        said = self._hear("in a browser")
        self._address, self._key = re.search(r"(http://[^/]+)/(?:#key=)?(\S*)", said).groups()
        self._client = httpx.Client(timeout=None, trust_env=False)
        self._client.get(self._address)

    def ask(self, question: str) -> None:
        self._post("/api/estimate", json={"question": question})

    def follow_up(self, request: str) -> None:
        draft = self._post("/page/import?name=a.fermi", content=self._sheet).json()
        order = {"kind": "follow", "draft": draft, "text": request}
        last = json.loads(self._post("/page/job", json=order).text.splitlines()[-1])
        if last["event"] != "answer":
            raise Failed(last["detail"])

    def lookup(self, name: str) -> None:
        self._post("/api/lookup", json={"name": name})

    def calc(self, sheet: Path) -> None:
        self._sheet = sheet.read_text("utf-8")
        self._post("/api/calc", json={"sheet": self._sheet})

    def export(self, out: Path) -> None:
        self._post("/api/export", json={"sheet": self._sheet, "format": out.suffix[1:]})

    def _post(self, route: str, **body: object) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        reply = self._client.post(self._address + route, headers=headers, **body)
        if reply.is_error:
            raise Failed(reply.text)
        return reply


class Mcp(Way):
    def start(self) -> None:
        self._spawn(*FERMI, "mcp", *self.flags)
        client = {"name": "timings", "version": "1"}
        self._send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._say(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def ask(self, question: str) -> None:
        self._call("estimate", question=question)

    def follow_up(self, request: str) -> None:
        self._call("follow_up", request=request, sheet=self._sheet)

    def lookup(self, name: str) -> None:
        self._call("lookup", name=name)

    def calc(self, sheet: Path) -> None:
        self._sheet = sheet.read_text("utf-8")
        self._call("calc", sheet=self._sheet)

    def export(self, out: Path) -> None:
        self._call("export", sheet=self._sheet, format=out.suffix[1:])

    def _call(self, tool: str, **arguments: str) -> None:
        self._send("tools/call", name=tool, arguments=arguments)

    def _send(self, method: str, **params: object) -> None:
        self._say(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        reply = json.loads(self._hear(r'^\{.*"id": ?1\b').splitlines()[-1])
        if "error" in reply or reply["result"].get("isError"):
            raise Failed(str(reply))


WAYS = {"command": Command, "prompt": Prompt, "library": Library, "web": Web, "mcp": Mcp}
