"""No library reports on us, and a card number reaches no output."""

import asyncio
import json
import re
import subprocess
import sys

from agents.shared.spoken_numbers import spoken_digits
from gistline.engines import prepare_models
from gistline.engines.shared.cache import models_dir
from gistline.settings import load_settings
from streams.runtime.topics import AUDIO, HYPOTHESES, PARTIALS, TRANSCRIPTS
from tests.support.kafka import produce, read_topic
from tests.support.needs import ROOT, need
from tests.support.recognition import in_words, spoken, stream_pieces, text_of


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


async def test_card_spoken_across_a_live_call_s_windows_reaches_no_topic(deployment):
    groups = ", ".join(map(in_words, ["4539", "1488", "0343", "6467"]))
    said = f"Hello, my card number is {groups}. The security code is seven three one. Thank you very much, goodbye."
    deployment.worker("chunking", "features", "decoding", "confidence")
    await produce(deployment.settings, AUDIO, *stream_pieces(spoken(said), 16_000, lane="live"))
    async with asyncio.timeout(300):
        while not (transcripts := await read_topic(deployment.settings, TRANSCRIPTS)):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
    *hypotheses, _ = await read_topic(deployment.settings, HYPOTHESES)
    speeches = [each.speech for each in [*await read_topic(deployment.settings, PARTIALS), *transcripts]]
    assert len(hypotheses) > 2
    assert [text for each in hypotheses + speeches if spoken_digits(text := text_of(each.words))] == []
    assert re.search(r"card number is \*{4}6467\W+the security code is \*{3}\W+thank", speeches[-1].text.lower())
