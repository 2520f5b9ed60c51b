import pytest
from scripted import ScriptedModel
from stand_in import MODEL

from fermi_mcts import InputError, load_model
from fermi_mcts._models import DEFAULT_MODEL, ModelOptions
from fermi_mcts._models.config import checked_url, read_config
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


def test_a_stray_base_url_sends_nothing_away(serve, local, monkeypatch, tmp_path):
    server = serve()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    load_model()
    load_model(str(tmp_path))
    load_model("some/model", device="cpu")
    load_model("./mistyped")
    assert local == [DEFAULT_MODEL, str(tmp_path), "some/model", "./mistyped"]
    assert server.keys == set()
    assert load_model(MODEL).name == MODEL
    assert server.bodies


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
    with pytest.raises(InputError, match="no model 'larger'"):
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
    monkeypatch.setenv("OPENAI_API_KEY", "“sk-pasted”")
    with pytest.raises(InputError, match="Copy it again"):
        load_model(MODEL, base_url=url)
