import os

import openpyxl
import pytest
from scripted import ScriptedModel
from stand_in import MODEL, socks_proxy

from fermi_mcts import InputError, ModelError, calc, edit, export, load, load_model
from fermi_mcts._models import DEFAULT_MODEL, ModelOptions
from fermi_mcts._models.config import checked_url, read_config, server_at
from fermi_mcts._models.loader import model_name

pytest_plugins = ["server_fixtures"]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("FERMI_CONFIG", str(path := tmp_path / "config.toml"))
    return path


@pytest.fixture
def local(monkeypatch):
    """The names that would have been loaded on this machine."""
    names = []
    monkeypatch.setattr(
        "fermi_mcts._models.loader._open_here",
        lambda name, _: names.append(name) or ScriptedModel(),
    )
    return names


@pytest.mark.parametrize("source", ["variable", "file"])
def test_a_model_that_could_run_here_is_not_sent_to_a_standing_server(
    serve, local, config, monkeypatch, tmp_path, source
):
    server = serve()
    if source == "file":
        config.write_text(f'base_url = "{server.url}"')
    else:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    names = [DEFAULT_MODEL, str(tmp_path), "some/model", "./mistyped"]
    for name in (None, *names):
        load_model(name)
    load_model(MODEL, device="cpu")
    assert (local, server.keys) == ([DEFAULT_MODEL, *names, MODEL], set())
    assert load_model(MODEL).name == MODEL
    assert server.bodies


def test_openais_key_goes_only_to_the_server_that_it_is_set_for(serve, monkeypatch):
    own, other = serve(), serve()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    load_model(MODEL, base_url=other.url)
    monkeypatch.setenv("OPENAI_BASE_URL", own.url)
    monkeypatch.setenv("FERMI_API_KEY", "the-others")
    load_model(MODEL)
    load_model(MODEL, base_url=other.url)
    assert (own.keys, other.keys) == ({"sk-openai"}, {"none", "the-others"})


@pytest.mark.parametrize(
    ("variable", "url", "key"),
    [
        ("", "https://api.openai.com/v1", "sk-openai"),
        ("", "https://eu.api.openai.com/v1", "sk-openai"),
        ("", "https://api.openai.com.example/v1", "own"),
        ("", "http://api.openai.com/v1", ""),
        ("", "http://gpu.example:8000", ""),
        ("", "http://[::1]:8000", "own"),
        ("https://llm.example/v1", "https://llm.example/api/v1", "sk-openai"),
        ("https://llm.example.net/v1", "https://llm.example/v1", "own"),
        ("https://llm.example/v1", "https://api.openai.com/v1", ""),
        ("http://llm.example/v1", "http://llm.example/v1", ""),
    ],
)
def test_which_key_is_chosen_for_an_address(monkeypatch, variable, url, key):
    """Nothing is sent."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("FERMI_API_KEY", "own")
    monkeypatch.setenv("OPENAI_BASE_URL", variable)
    assert server_at(url, MODEL, ModelOptions(), read_config()).key == key


def test_the_answer_names_the_host_wherever_it_goes(serve, fermi, tmp_path):
    server, run = serve(), tmp_path / "run.json"
    host, flags = server.url.split("/")[2], ["--model", MODEL, "--base-url", server.url]
    assert host in fermi("How many kettles are there in Bath?", *flags, "--save", run)[1]
    edited = edit(load(run), {load(run).factors[0].name: 50})
    assert load(run).host == edited.host == host
    for suffix in (".md", ".html", ".squiggle", ".fermi", ".svg", ".csv"):
        export(edited, file := run.with_suffix(suffix))
        assert host in file.read_text(encoding="utf-8")
    export(edited, book := run.with_suffix(".xlsx"))
    assert host in str([*openpyxl.load_workbook(book).active.values])
    assert calc("kettles in Bath = ?", model=MODEL, base_url=server.url).host == host
    assert calc("kettles in Bath = ?", model=ScriptedModel(lambda _: ["7"])).host is None


def test_a_model_that_stays_loaded_does_not_outlast_its_address(serve, config):
    first, second = serve(), serve()
    for server in (first, second):
        first.bodies.clear()
        config.write_text(f'model = "{MODEL}"\nbase_url = "{server.url}"')
        calc("kettles in Bath = ?")
    assert (first.bodies, bool(second.bodies)) == ([], True)


def test_a_key_alone_names_no_server(local, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-program")
    load_model("some/model")
    assert local == ["some/model"]


def test_the_configured_key_goes_only_to_the_configured_server(serve, config, monkeypatch):
    own, other = serve(), serve()
    config.write_text(f'model = "{MODEL}"\nbase_url = "{own.url}/"\napi_key = "secret"')
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    assert model_name(ModelOptions()) == load_model().name == MODEL
    assert other.keys == set()
    load_model(base_url=other.url)
    with pytest.raises(InputError, match=f"{own.url} has no model 'larger'"):
        load_model("larger")
    load_model(base_url=own.url)
    assert (own.keys, other.keys) == ({"secret"}, {"none"})


def test_a_local_server_is_not_reached_through_a_proxy(serve, monkeypatch):
    server, proxy = serve(), serve()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    load_model(MODEL, base_url=server.url)
    assert proxy.keys == set()


@pytest.fixture
def only_proxy(monkeypatch):
    """Set ALL_PROXY, and make the stand-in count as another machine's."""
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("fermi_mcts._models.server.connection.is_loopback", lambda _: False)
    return lambda address: monkeypatch.setenv("ALL_PROXY", address)


def test_a_socks_proxy_is_used(serve, only_proxy):
    server, relayed = serve(), []
    with socks_proxy(server, relayed) as address:
        only_proxy(address)
        assert load_model(MODEL, base_url=server.url).name == MODEL
    assert relayed


def test_a_proxy_of_an_unknown_kind_is_refused_without_its_password(serve, only_proxy):
    server = serve()
    only_proxy(server.url.replace("http://", "socks4://me:hunter2@"))
    with pytest.raises(ModelError, match="ALL_PROXY must begin") as caught:
        load_model(MODEL, base_url=server.url)
    assert ("hunter2" in str(caught.value), server.keys) == (False, set())


def test_flags_outrank_the_file(serve, config):
    config.write_text(f'base_url = "{serve().url}"\nconcurrency = 3\ntimeout = 5')
    server = load_model(MODEL, concurrency=8)._server
    assert (server.concurrency, server.timeout) == (8, 5)
    assert model_name(ModelOptions()) == DEFAULT_MODEL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("api_key = sk-31415", "line 1"),
        ("api_key = 31415", "needs quotes"),
        ('api_key = "sk-31415"', "needs the base_url"),
        ('apikey = "sk-31415"', "Nearest: 'api_key'"),
        ("concurrency = 0", "concurrency should be greater"),
        ("cls = 1", "no setting 'cls'"),
        pytest.param("a = " + "[" * 5000, "recursion", id="deep"),
    ],
)
def test_a_bad_file_is_named_without_its_key(config, text, cause):
    config.write_text(text)
    with pytest.raises(InputError, match=rf"config\.toml.*{cause}") as caught:
        read_config()
    assert "31415" not in str(caught.value).replace(str(config), "")


@pytest.mark.parametrize(
    "url",
    ["", "localhost:11434", "ftp://x", "http://x:port", "http://[", "http://a:sk-1@x", "sk-1"],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match="base URL") as caught:
        checked_url(url)
    assert "sk-1" not in str(caught.value)


@pytest.mark.parametrize("end", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_has_one_spelling(end):
    assert checked_url(f" http://LocalHost:8080{end}") == "http://localhost:8080/v1"


def test_options_that_cannot_go_together(serve, monkeypatch):
    url = serve().url
    with pytest.raises(InputError, match="needs --model"):
        load_model(base_url=url)
    with pytest.raises(InputError, match="precision is not for a server"):
        load_model(MODEL, base_url=url, precision="int8")
    monkeypatch.setenv("FERMI_API_KEY", "“sk-pasted”")
    with pytest.raises(InputError, match="Copy it again"):
        load_model(MODEL, base_url=url)
