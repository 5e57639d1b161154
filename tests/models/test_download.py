"""Fetching the default model, from a hub on loopback."""

import hashlib
import os
import ssl
import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from loopback import Handler, Response, Server, save

from reactloop import InputError, ModelError, load_model
from reactloop.models import vectors
from reactloop.models.local import convert, engine, pinned, weights
from reactloop.models.local.hub import TIMEOUTS

CONTENT = "GGUF" + "weights " * 40_000
DEFAULT = pinned.DEFAULT


@pytest.fixture
def hub(server, monkeypatch, tmp_path, waits):
    digest = hashlib.sha256(CONTENT.encode()).hexdigest()
    small = replace(pinned.READY[DEFAULT], size=len(CONTENT), sha256=digest)
    monkeypatch.setitem(pinned.READY, DEFAULT, small)
    source = replace(
        pinned.WEIGHTS[DEFAULT], files=[replace(small, repo=DEFAULT, name="w")], converted_bytes=9
    )
    monkeypatch.setitem(pinned.WEIGHTS, DEFAULT, source)
    monkeypatch.setenv("REACT_HOME", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789")
    return server


def files():
    return {path.suffix for path in weights.file_of(DEFAULT).parent.iterdir()} - {".lock"}


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_download_resumes_in_the_next_run(hub, knows_ranges):
    def rest(request):
        start = int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
        return Response(CONTENT[start:], 206) if knows_ranges else Response(CONTENT)

    hub.plays(
        Response(CONTENT[:200_000], headers={"Content-Length": len(CONTENT)}), Response(status=400)
    )
    with pytest.raises(ModelError, match="the download resumes"):
        weights.find(DEFAULT)
    hub.plays(Response("<html>Log in</html>"))
    with pytest.raises(ModelError, match="login page"):
        weights.find(DEFAULT)
    hub.plays(rest)
    assert weights.find(DEFAULT).read_text() == CONTENT
    assert files() == {".gguf"}
    last = hub.received[-1]
    assert (
        last.path
        == "/ggml-org/SmolLM3-3B-GGUF/resolve/4965cb60b150737b68a0408c36aeefb65078f894/SmolLM3-Q4_K_M.gguf"
    )
    assert last.headers["Range"] == "bytes=196608-"
    assert last.headers["Authorization"] == "Bearer hf_0123456789"


def test_a_wrong_checksum_leaves_no_model(hub):
    hub.plays(Response(CONTENT.upper()))
    with pytest.raises(ModelError, match="checksum"):
        weights.find(DEFAULT)
    assert ".gguf" not in files()


def test_a_refused_file_leads_to_converting_which_ctrl_c_does_not_spoil(hub, monkeypatch, capsys):
    def interrupted(source, target, quantisation):
        target.write_text("half")
        raise KeyboardInterrupt

    hub.plays(lambda request: Response(CONTENT, 403 if "ggml-org" in request.path else 200))
    monkeypatch.setattr(convert, "convert", interrupted)
    with pytest.raises(KeyboardInterrupt):
        weights.find(DEFAULT)
    assert files() == {".download"}
    assert "will be converted" in capsys.readouterr().err
    monkeypatch.setattr(convert, "convert", lambda source, target, kind: target.write_text(kind))
    assert weights.find(DEFAULT).read_text() == "Q4_K_M"
    assert files() == {".gguf"}
    assert sum(DEFAULT in request.path for request in hub.received) == 1


def test_only_a_missing_language_model_points_to_react_model(hub):
    hub.plays(Response(status=404))
    with pytest.raises(ModelError, match=r"HTTP 404.*Check the name in REACT_MODEL"):
        weights.find("some/model")
    with pytest.raises(InputError, match=r"HTTP 404(?!.*REACT_MODEL).*HF_ENDPOINT"):
        vectors.download_encoder()
    assert not vectors.is_downloaded()


def test_a_gated_repository(hub):
    listing = Response({"siblings": [{"rfilename": "a.gguf"}]})
    hub.plays(listing, Response(status=401, headers={"X-Error-Code": "GatedRepo"}))
    with pytest.raises(ModelError, match=r"Accept its terms.*HF_TOKEN"):
        weights.find("some/model")


def test_the_disk_and_the_engine_are_checked_before_any_byte(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match="of free disk"):
        load_model().prepare([])
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "xllamacpp")
    with pytest.raises(ModelError, match=r"installed but does not load: libgomp\.so\.1"):
        load_model().prepare([])
    assert hub.received == []


def test_a_line_that_keeps_dropping_and_a_stale_token(hub):
    def a_little(request):
        if "Authorization" in request.headers:
            return Response(status=401)
        rest = CONTENT[int(request.headers.get("Range", "=0-").partition("=")[2].rstrip("-")) :]
        return Response(rest[:70_000], 206, {"Content-Length": len(rest)})

    hub.plays(*[Response(status=503)] * 4, a_little)
    assert weights.find(DEFAULT).read_text() == CONTENT


def test_the_hubs_rate_limit_is_waited_out(hub, waits):
    hub.plays(
        Response(status=429, headers={"RateLimit": '"resolvers";r=0;t=55'}), Response(CONTENT)
    )
    weights.find(DEFAULT)
    assert waits == [55]


def test_a_draft_head_is_not_taken_for_the_model(hub):
    names = {"mtp-a-Q4_K_M.gguf": 1, "a-Q4_K_M.gguf": 4}
    listing = {"siblings": [{"rfilename": name, "size": size} for name, size in names.items()]}
    hub.plays(Response(listing), Response("GGUF"))
    weights.find("some/model")
    assert hub.received[-1].path.endswith("/a-Q4_K_M.gguf")


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_processor_that_cannot_run_the_engine_is_told_before_any_byte(hub, monkeypatch):
    save("fake/xllamacpp.py", "import os\ndef get_device_info(): os.kill(os.getpid(), 4)")
    monkeypatch.setenv("PYTHONPATH", "fake")
    with pytest.raises(ModelError, match=r"This processor lacks.*Ollama"):
        load_model().prepare([])
    assert hub.received == []


@pytest.mark.parametrize(
    ("crash", "said"),
    [
        ("import os; os._exit(5)", "exit status 5"),
        ("raise ImportError('DLL load failed')", "DLL load failed"),
    ],
)
def test_any_crash_of_the_engine_is_told_before_our_own_import(hub, monkeypatch, crash, said):
    save("fake/xllamacpp.py", crash)
    monkeypatch.setenv("PYTHONPATH", "fake")
    monkeypatch.delitem(sys.modules, "xllamacpp", raising=False)
    monkeypatch.setattr(engine, "sys", SimpleNamespace(platform="win32", executable=sys.executable))
    with pytest.raises(ModelError, match=rf"{said}.*latest Visual C\+\+ Redistributable"):
        load_model().prepare([])
    assert "xllamacpp" not in sys.modules
    assert hub.received == []


@pytest.mark.parametrize(
    ("devices", "is_tuned_for_cpu"),
    [("CPU", True), ("ACCEL CPU", True), ("GPU ACCEL CPU", False), ("IGPU CPU", False)],
)
def test_only_a_gpu_switches_the_cpus_settings_off(monkeypatch, devices, is_tuned_for_cpu):
    import xllamacpp as llama

    types = llama.ggml_backend_dev_type
    listed = [{"type": types[f"GGML_BACKEND_DEVICE_TYPE_{name}"]} for name in devices.split()]
    monkeypatch.setattr(llama, "get_device_info", lambda: listed)
    monkeypatch.setattr(llama, "Server", lambda options: options)
    options = engine.start(save("model.gguf", "GGUF"), "key")
    assert (options.n_batch == engine.BATCH_TOKENS) == is_tuned_for_cpu


@pytest.mark.parametrize(
    ("quota", "threads"), [("250000 100000", 2), ("50000 100000", 1), ("max 100000", None)]
)
def test_threads_respect_a_containers_quota(monkeypatch, quota, threads):
    monkeypatch.setattr(engine, "CGROUP", save("cgroup/cpu.max", quota).parent)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    assert engine.allowed_cores() == threads


def test_a_proxys_certificate(hub, monkeypatch, need):
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([need("openssl"), *make.split()], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert", "key")
    hub.socket = context.wrap_socket(hub.socket, server_side=True)
    hub.plays(Response(CONTENT))
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("http", "https"))
    with pytest.raises(ModelError, match="set SSL_CERT_FILE"):
        weights.find(DEFAULT)
    monkeypatch.setenv("SSL_CERT_FILE", "crt")
    with pytest.raises(ModelError, match=r"names crt, which is not there.*set SSL_CERT_FILE"):
        weights.find(DEFAULT)
    monkeypatch.delenv("SSL_CERT_FILE")
    save(".env", "SSL_CERT_FILE=cert")
    assert weights.find(DEFAULT).read_text() == CONTENT


def test_a_blocked_file_host_is_named_and_starts_no_conversion(hub):
    with Server() as file_host:
        file_host.plays(Response("<html>Blocked by your school</html>", 403))
        hub.plays(Response(status=302, headers={"Location": f"{file_host.url}/file"}))
        host = file_host.url.removeprefix("http://")
        with pytest.raises(ModelError, match=f"{host}.*HTTP 403.*filter(?!.*REACT_MODEL)"):
            weights.find(DEFAULT)
    assert len(hub.received) == 1
    assert "Authorization" not in file_host.received[0].headers


def test_a_filters_notice_under_http_200_names_the_host_and_is_not_kept(hub):
    with Server() as file_host:
        file_host.plays(Response("<html>Blocked by your school</html>"), Response(CONTENT))
        hub.plays(Response(status=302, headers={"Location": f"{file_host.url}/file"}))
        with pytest.raises(ModelError, match=f"{file_host.server_port} sent something.*filter"):
            weights.find(DEFAULT)
        assert weights.find(DEFAULT).read_text() == CONTENT
    assert "Range" not in file_host.received[-1].headers


def test_a_stalled_download_says_so_and_resumes_or_gives_up(hub, monkeypatch, capsys):
    test_is_over = threading.Event()

    class Stalling(Handler):
        def send(self, *arguments):
            super().send(*arguments)
            test_is_over.wait()  # the connection stays open, and nothing more comes

    assert max(TIMEOUTS) <= 30
    monkeypatch.setattr("reactloop.models.local.hub.TIMEOUTS", (10, 0.5))
    hub.RequestHandlerClass = Stalling
    promise = {"Content-Length": len(CONTENT)}
    try:
        hub.plays(Response(CONTENT[:131_072], headers=promise), Response("", 206, promise))
        with pytest.raises(ModelError, match=r"timed out.*the download resumes"):
            weights.find(DEFAULT)
        assert len(hub.received) == 1 + 5
        assert "stalled" in capsys.readouterr().err
        hub.plays(Response(CONTENT[131_072:], 206))
        assert weights.find(DEFAULT).read_text() == CONTENT
    finally:
        test_is_over.set()


def test_a_blocked_hub_is_not_blamed_on_the_default_models_name(hub):
    hub.plays(Response("<html>Blocked by your school</html>", 403))
    with pytest.raises(ModelError, match=r"127\.0\.0\.1.*HTTP 403.*network may block"):
        weights.find(DEFAULT)


def test_outside_a_terminal_each_tenth_of_a_download_gets_a_line(hub, monkeypatch, capsys):
    monkeypatch.setattr("reactloop.models.local.hub.CHUNK_BYTES", 1000)
    half = Response(CONTENT[:150_000], headers={"Content-Length": len(CONTENT)})
    hub.plays(half, Response(CONTENT[150_000:], 206))
    weights.find(DEFAULT)
    lines = capsys.readouterr().err.splitlines()
    shown = [line.rpartition(" ")[2] for line in lines if line.startswith("Downloading")]
    assert shown == [f"{tenth}0%" for tenth in range(1, 11)]
