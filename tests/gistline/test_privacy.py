"""No library reports on us, and a card number reaches no output."""

import json
import re
import subprocess
import sys

from gistline.engines import prepare_models
from gistline.engines.shared.cache import models_dir
from gistline.settings import load_settings
from tests.support.needs import ROOT, need
from tests.support.recognition import in_words


def test_full_run_writes_only_its_state_and_connects_only_to_its_smsc(embedded_deployment, tmp_path):
    prepare_models(settings := load_settings())
    embedded_deployment.smsc()
    smsc = embedded_deployment.settings.delivery.smsc
    (home := tmp_path / "home").mkdir()
    # Nothing is inherited: onnxruntime keeps quiet by itself where a variable shows that it runs in CI.
    variables = {"HOME": home, "TMPDIR": home, "GISTLINE_MODELS_DIR": models_dir(settings), "PYTHONPATH": ROOT}
    variables["GISTLINE_STATE_DIR"] = tmp_path / "state"
    trace = [need("strace"), "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-o", tmp_path / "calls"]
    run = [sys.executable, "-m", "gistline", "run", ROOT / "examples/lunch.wav", "--json", "--smsc", smsc]
    result = json.loads(subprocess.check_output([*trace, *run, "--to", "+12025550100"], env=variables, cwd=home))
    assert result["delivery"] == "delivered"
    assert list(home.rglob("*")) == []
    reached = set(re.findall(r'sin6?_port=htons\((\d+)\).*?"([^"]+)"', (tmp_path / "calls").read_text()))
    assert reached == {(smsc.rpartition(":")[2], "127.0.0.1")}


def test_summarize_masks_a_card_everywhere(embedded_deployment, tmp_path):
    text = f"It's Ana. My card number is {in_words('4539148803436467')}, security code 731. Call me on 312-555-0147."
    (tmp_path / "texts.jsonl").write_text(json.dumps({"text": text}))
    result = json.loads(embedded_deployment.run("summarize", tmp_path / "texts.jsonl", "--json").stdout)
    assert "card number is ****6467, security code ***." in result["transcript"]
    assert not re.search(r"4539|731|five three", result["sms"]["text"])
    assert "312-555-0147" in result["sms"]["text"]
