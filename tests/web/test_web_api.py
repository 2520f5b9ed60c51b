import io
import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice
from operator import attrgetter
from pathlib import Path

import httpx
import openpyxl
import pytest
from scripted import TUNERS
from served import PATIENCE, TOKEN, as_json, serving

from fermi_mcts import ModelError
from fermi_mcts._api import parse_run
from fermi_mcts._errors import InputError
from fermi_mcts._web import check_exposure, listen
from fermi_mcts._web.guard import LARGEST_BODY
from fermi_mcts._web.model_queue import LONGEST_QUEUE
from fermi_mcts._web.page import page

LIVE = {"Accept": "application/x-ndjson"}
ASK = {"question": TUNERS}


def client_of(site):
    headers = {"Authorization": f"Bearer {site.server.key}"} if site.server.key else {}
    return httpx.Client(base_url=site.url, headers=headers, timeout=PATIENCE, trust_env=False)


def answer_shown(web, file):
    draft = web.post("/page/import?name=run.json", content=file).json()
    return web.post("/page/view", json=draft).json()["result"]["answers"][0]


@pytest.fixture
def site():
    with serving() as site:
        yield site


@pytest.fixture
def client(site):
    with client_of(site) as client:
        yield client


@pytest.fixture(scope="module")
def web():
    """One server for all the tests that leave its model alone."""
    with serving() as site, client_of(site) as client:
        yield client


@pytest.fixture(scope="module")
def run(web):
    return web.post("/api/estimate", json=ASK).json()


def test_the_answer_is_the_library_s(run, tuners):
    assert run["value"] == pytest.approx(90)
    for field in ("interval", "formula", "factors", "paths", "tree"):
        assert run[field] == as_json(tuners)[field]


def test_a_sheet_is_checked_looked_up_and_exported_while_the_model_is_busy():
    sheet = "population of Peru = 3.4 million person\nanswer = [population of Peru] * 2 kg/person"
    with serving(facts=True) as site, client_of(site) as client, ThreadPoolExecutor() as pool:
        site.model.hold()
        pool.submit(client.post, "/api/estimate", json=ASK)
        assert site.model.held.wait(PATIENCE)
        run = client.post("/api/calc", json={"sheet": sheet}).json()
        [fact] = client.post("/api/lookup", json={"name": "population of Peru"}).json()
        mended = {"sheet": sheet, "values": {"population of Peru": "?"}, "format": "xlsx"}
        file = client.post("/api/export", json=mended)
        unknown = client.post("/api/calc", json={"sheet": "cats per barge = ?"})
        extra = client.post("/api/calc", json={"sheet": sheet, "docs": "files"})
        site.model.free.set()
    assert run["value"] == 6.8e6 and fact["source"] in run["warnings"][0]
    book = openpyxl.load_workbook(io.BytesIO(file.content), data_only=True)
    assert book.active["B3"].value == pytest.approx(2 * fact["value"])
    assert unknown.status_code == 422 and "No figure is known" in unknown.json()["detail"]
    assert extra.status_code == 422 and "docs" in extra.json()["detail"]


def test_given_facts_are_built_on(web):
    given = {"population of Chicago": "5.4 million"}
    reply = web.post("/api/estimate", json=ASK | {"given": given, "seed": 3}).json()
    [factor] = [each for each in reply["factors"] if each["source"] == "user"]
    assert (factor["value"], reply["seed"]) == (5.4e6, 3)


def test_a_live_answer_reports_progress_first(site, client):
    site.model.hold()
    with client.stream("POST", "/api/estimate", json=ASK, headers=LIVE) as reply:
        events = map(json.loads, reply.iter_lines())
        first = next(events)
        site.model.free.set()
        *_, last = events
    assert (first["event"], first["ahead"], first["best"]) == ("progress", 0, None)
    assert (last["event"], last["run"]["value"]) == ("answer", pytest.approx(90))


def test_a_model_s_failure_is_one_line_and_the_server_goes_on(site, client):
    def fail(requests):
        raise ModelError("The model is out of reach.")

    site.model.hold(fail)
    whole = client.post("/api/estimate", json=ASK)
    live = client.post("/api/estimate", json=ASK, headers=LIVE)
    assert (whole.status_code, whole.json()) == (503, {"detail": "The model is out of reach."})
    assert json.loads(live.text.splitlines()[-1]) == {"event": "error", **whole.json()}
    site.model.hold(lambda requests: False)
    assert client.post("/api/estimate", json=ASK).status_code == 200


def test_edit(web, run):
    edited = web.post("/api/edit", json={"run": run, "values": {"pianos per tuner": 300}}).json()
    assert edited["value"] == pytest.approx(180)
    assert edited["interval"]["kind"] == "propagated"
    other = web.post("/api/edit", json={"run": run, "path": 1}).json()
    assert other["value"] == pytest.approx(135)


def test_a_wrong_name_gets_the_nearest(web, run):
    reply = web.post("/api/edit", json={"run": run, "values": {"piano per tuner": 300}})
    assert reply.status_code == 422
    assert "pianos per tuner" in reply.json()["detail"]


def test_worksheet(web):
    sheet = {"formula": "[cups] * [cup]", "values": {"cups": 12, "cup": "250 mL"}, "unit": "L"}
    reply = web.post("/api/worksheet", json=sheet).json()
    assert (reply["value"], reply["unit"]) == (pytest.approx(3), "L")


def test_compare(web, run):
    attempt = {"run": run, "formula": "[shops] * 3", "values": {"shops": 3000}}
    feedback = web.post("/api/compare", json=attempt).json()
    assert (feedback["units_ok"], feedback["decades"]) == (True, pytest.approx(2))
    assert "You get 9,000 tuners, and we get 90 tuners." in feedback["sentences"]


def test_a_hostile_question_stays_text_in_downloads(web, run):
    question = '=HYPERLINK("x") <script>alert(1)</script>'
    hostile = run | {"question": question}
    report = web.post("/api/export/html", json=hostile)
    named = 'attachment; filename="hyperlink-x-script-alert-1-script.html"'
    assert report.headers["content-disposition"] == named
    assert "<script>alert" not in report.text
    book = openpyxl.load_workbook(io.BytesIO(web.post("/api/export/xlsx", json=hostile).content))
    cells = [cell for row in book.active.iter_rows() for cell in row if cell.value == question]
    assert [cell.data_type for cell in cells] == ["s"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_run_file_opens_however_it_was_saved(web, run, encoding):
    assert answer_shown(web, json.dumps(run).encode(encoding))["figure"] == "90 tuners"


@pytest.mark.parametrize("name", ["run-1", "run-1-guess", "run-1-prose", "run-2"])
def test_a_saved_run_comes_back_from_the_page_with_its_figure_and_range(web, name):
    file = (Path(__file__).parents[1] / "samples" / f"{name}.json").read_bytes()
    draft = web.post("/page/import?name=run.json", content=file).json()
    before, after = (
        parse_run(each, name)
        for each in (file, web.post("/page/download/json", json=draft).content)
    )
    for figure in map(attrgetter, ("value", "interval.low", "interval.high")):
        assert figure(after) == pytest.approx(figure(before))
    assert (after.basis, after.unit) == (before.basis, before.unit)
    assert web.post("/page/download/xlsx", json=draft).is_success


def test_the_search_s_range_is_the_only_one_shown(web, run):
    interval = {"low": 20, "high": 400, "level": 0.8, "kind": "calibrated"}
    shown = answer_shown(web, json.dumps(run | {"interval": interval}))
    assert (shown["level"], shown["range"]) == (80, "20 to 400")


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 99},
        {"value": "many"},
        {"sheet": {"lines": [{"name": "answer"}]}},
        {"unit": "wibbles^"},
        {"basis": "prose", "chosen": 99},
        {"question": "\ud800"},
    ],
    ids=ascii,
)
def test_a_damaged_run_is_refused_everywhere(web, run, damage):
    damaged = run | damage
    for route, body in {
        "/page/import?name=run.json": damaged,
        "/page/view": {"run": damaged},
        "/api/export/md": damaged,
        "/api/edit": {"run": damaged},
        "/api/compare": {"run": damaged, "formula": "3"},
    }.items():
        headers = {"Content-Type": "application/json"}
        reply = web.post(route, content=json.dumps(body), headers=headers)
        assert reply.status_code == 422, route
        assert isinstance(reply.json()["detail"], str)


@pytest.mark.parametrize(
    "name", ["model", "base_url", "index", "calibration", "cache", "adapter_file", "settings"]
)
def test_a_request_cannot_name_a_file_model_or_address(web, name):
    reply = web.post("/api/estimate", json=ASK | {name: "anything"})
    assert reply.status_code == 422
    assert name in reply.json()["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"iterations": 65},
        {"time": 301},
        {"effort": "heroic"},
        {"seed": -1},
        {"question": "How many? " * 201},
        {"question": " "},
        {"unit": "wibbles"},
        {"given": {str(n): 1 for n in range(101)}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_past_a_limit_is_422(web, change):
    reply = web.post("/api/estimate", json=ASK | change)
    assert reply.status_code == 422
    assert isinstance(reply.json()["detail"], str)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff\xfe\x00", b"[" * 100_000, b'{"time": NaN}'], ids=len
)
def test_a_body_that_is_not_json_is_refused(web, body):
    for route in ("/api/estimate", "/page/job"):
        reply = web.post(route, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (400, 422)


def test_the_page_is_told_the_tables_of_the_files_and_stores_none(tmp_path):
    (table := tmp_path / "merger.csv").write_text("site,gas (kWh)\nYork,10\nHull,5\n")
    order = {"kind": "fill", "text": "a"}
    order["draft"] = {"rows": [{"key": "a", "name": "tuners", "text": "?"}]}
    with serving(docs=[table]) as site, client_of(site) as client:
        reply = client.post("/page/job", json=order)
    news = json.loads(reply.text.strip().splitlines()[-1].removeprefix("data: "))
    assert "merger" in news["changes"][0]
    assert "merger" not in json.dumps(news["draft"])


def test_a_request_can_shorten_the_server_s_time_but_not_lengthen_it():
    with serving(time=100) as site, client_of(site) as client:
        replies = [client.post("/api/estimate", json=ASK | {"time": t}) for t in (50, 200, None)]
    assert [reply.json()["settings"]["time"] for reply in replies] == [50, 100, 100]


def test_a_large_body_is_413_whether_or_not_it_states_its_length(web):
    body = b" " * (LARGEST_BODY + 1)
    assert web.post("/api/estimate", content=body).status_code == 413
    assert web.post("/api/estimate", content=iter([body])).status_code == 413


def test_twenty_clients_each_get_their_own_answer_or_429(site, client):
    site.model.hold()
    with ThreadPoolExecutor(20) as clients:
        calls = [
            clients.submit(client.post, "/api/estimate", json=ASK | {"seed": seed})
            for seed in range(20)
        ]
        for call in islice(as_completed(calls, PATIENCE), 20 - LONGEST_QUEUE):
            assert call.result().status_code == 429
            assert call.result().headers["retry-after"] == "5"
        assert client.get("/").status_code == 200
        assert client.post("/api/worksheet", json={"formula": "6 * 7"}).json()["value"] == 42
        site.model.free.set()
    answers = {
        seed: call.result().json() for seed, call in enumerate(calls) if call.result().is_success
    }
    assert len(answers) == LONGEST_QUEUE
    assert all(answer["seed"] == seed for seed, answer in answers.items())


def test_clients_that_hang_up_free_the_model_and_their_places(site, client):
    site.model.hold()
    with pytest.raises(httpx.ReadTimeout):
        client.post("/api/estimate", json=ASK, timeout=1)
    assert site.model.held.wait(PATIENCE)
    with client.stream("POST", "/api/estimate", json=ASK, headers=LIVE) as waiting:
        next(waiting.iter_lines())
    site.wait_for_line(0)
    batches = []
    site.model.hold(batches.append)
    site.model.free.set()
    site.wait_until_idle()
    assert batches == []


def test_stopping_the_server_ends_the_search(site, client):
    site.model.hold()
    with client.stream("POST", "/api/estimate", json=ASK, headers=LIVE) as reply:
        assert site.model.held.wait(PATIENCE)
        site.queue.close()
        site.model.free.set()
        *_, last = reply.iter_lines()
    assert "the server was stopped" in last


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "rebound.invalid"}, 403),
        ({"Host": "127.0.0.1.rebound.invalid:8000"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8001"}, 403),
    ],
)
def test_host_and_origin(web, headers, status):
    assert web.post("/api/worksheet", json={"formula": "2"}, headers=headers).status_code == status


def test_without_the_key_only_the_public_routes_answer(site):
    with httpx.Client(base_url=site.url, trust_env=False) as other_account:
        for wrong in ({}, {"Authorization": "Bearer undefined"}):
            replies = {other_account.post(route.path, headers=wrong) for route in page.routes}
            assert {reply.status_code for reply in replies} == {401}
        assert other_account.post("/api/estimate", json=ASK).status_code == 200
        assert other_account.post("/api/worksheet", json={"formula": "2"}).status_code == 200
        assert site.server.key not in other_account.get("/").text


def test_a_token_guards_all_work_and_allows_any_host():
    with serving(TOKEN) as site, client_of(site) as client:

        def status(route="/api/worksheet", **headers):
            return client.post(route, json={"formula": "2"}, headers=headers).status_code

        bearer = f"Bearer {TOKEN}"
        assert status() == status(Authorization=bearer + "x") == 401
        assert {method for route in page.routes for method in route.methods} == {"POST"}
        assert {status(route.path) for route in page.routes} == {401}
        assert status("/page/estimates/list", Authorization=bearer) == 422  # No browser's key.
        assert status(Authorization=bearer, Host="office.invalid") == 200
        assert status(Authorization=bearer, Origin="http://other.invalid") == 403
        assert client.get("/").status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid"])
def test_only_loopback_goes_without_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        check_exposure(host, None)
    check_exposure(host, TOKEN)


def test_the_command_refuses_before_it_listens(fermi, monkeypatch):
    monkeypatch.delenv("FERMI_TOKEN", raising=False)
    monkeypatch.setattr("fermi_mcts._web.listen", lambda *_: pytest.fail("it listened"))
    for flags, cause in [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--token", "short"], "16 or more"),
        (["--method", "guesswork"], "no method"),
    ]:
        status, _, err = fermi("serve", *flags)
        assert (status, cause in err) == (2, True)


def test_a_request_that_outlasts_the_server_leaves_no_traceback(capfd):
    with serving() as site, client_of(site) as client, ThreadPoolExecutor() as pool:
        site.model.hold()
        site.server.config.timeout_graceful_shutdown = 0.01
        asked = pool.submit(client.post, "/api/estimate", json=ASK)
        assert site.model.held.wait(PATIENCE)
        site.server.should_exit = True
        assert asked.result().is_error
    assert "Traceback" not in capfd.readouterr().err


def test_a_busy_port_is_one_line(fermi):
    with listen("127.0.0.1", 0) as taken:
        status, _, err = fermi("serve", "--port", taken.getsockname()[1])
    assert (status, err.count("\n")) == (1, 1)
    assert "Could not listen" in err


def test_the_public_routes(web):
    assert sorted(web.get("/openapi.json").json()["paths"]) == [
        "/api/calc",
        "/api/compare",
        "/api/edit",
        "/api/estimate",
        "/api/export",
        "/api/export/{kind}",
        "/api/lookup",
        "/api/worksheet",
    ]
    assert web.get("/docs").status_code == 404


def test_the_page_may_load_only_its_own_files(web):
    policy = web.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
    assert "javascript" in web.get("/static/main.js").headers["content-type"]


def test_a_server_with_files_wants_its_key_for_the_api_too(tmp_path):
    (tmp_path / "pay.csv").write_text("name,pay (EUR)\nAda,900\nBo,700\n")
    asked = {"sheet": "pay = ? EUR from pay: sum of pay"}
    with serving(docs=[tmp_path]) as site, client_of(site) as client:
        assert (
            client.post("/api/calc", json=asked, headers={"Authorization": ""}).status_code == 401
        )
        key = {"Authorization": f"Bearer {site.server.key}"}
        assert "1600" in client.post("/api/calc", json=asked, headers=key).text
