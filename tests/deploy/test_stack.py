"""The commands and settings of docker-compose.yml, run as processes on real Kafka, PostgreSQL and Prometheus."""

import json
import math
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode

import psycopg
import pytest
import yaml
from playwright.sync_api import expect

from devtools.deployment import Deployment, Process, wait_until
from devtools.ports import free_port
from tests.support.needs import ROOT, need
from tests.support.web import EXAMPLES, chromium, console_page, fetch, sample, upload

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
WORKERS = ("stages", "decoding")


class Stack:
    """Only the paths, hosts and ports of the containers are changed."""

    def __init__(self, deployment, postgres):
        self.deployment, self.running = deployment, {}
        self.secrets = deployment.folder / "secrets"
        http, smsc = free_port(), free_port()
        self.url = f"http://127.0.0.1:{http}"
        self._places = {
            "/deploy/": f"{ROOT}/deploy/",
            "/secrets": str(self.secrets),
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "kafka:9092": deployment.values["kafka.brokers"],
            "smsc:2775": f"127.0.0.1:{smsc}",
            "serve:8470": f"127.0.0.1:{http}",
            "0.0.0.0": "127.0.0.1",
            "2775": str(smsc),
            "8470": str(http),
            "9470": str(free_port()),
            "$$": "$",
        }

    @property
    def token(self):
        return (self.secrets / "token").read_text()

    def here(self, text):
        return re.sub("|".join(map(re.escape, self._places)), lambda match: self._places[match[0]], text)

    def environ(self, name):
        own = {key: self.here(value) for key, value in SERVICES[name].get("environment", {}).items()}
        return self.deployment.environ() | own | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def start(self, name, command=None):
        command = command or shlex.split(self.here(SERVICES[name]["command"]))
        log = self.deployment.folder / f"{len(self.deployment.processes)}-{name}.log"
        self.running[name] = Process(command, self.environ(name), log)
        self.deployment.processes.append(self.running[name])
        return self.running[name]

    def metrics_address(self, name):
        return re.search(r"Metrics at http://(.+?)/metrics", self.running[name].wait_for("Metrics at").log)[1]

    def metrics(self):
        return fetch(f"{self.url}/metrics", self.token)

    def topics(self, *arguments):
        command = ["gistline", "topics", *arguments]
        return subprocess.run(command, env=self.environ("serve"), capture_output=True, text=True, check=True).stdout

    def wait_for_sms(self, id_):
        wait_until(lambda: json.loads(fetch(f"{self.url}/v1/voicemails/{id_}", self.token))["delivery"] == "delivered")


@pytest.fixture(scope="module")
def stack(brokers, postgres, tmp_path_factory):
    with psycopg.connect(f"postgresql://gistline@127.0.0.1:{postgres.port}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {SERVICES['postgres']['environment']['POSTGRES_USER']}")
    with Deployment(tmp_path_factory.mktemp("stack"), brokers) as deployment:
        stack = Stack(deployment, postgres)
        stack.secrets.mkdir()
        assert stack.start("secrets").popen.wait() == 0
        for name in ("smsc", "serve", *WORKERS):
            stack.start(name)
        stack.running["serve"].wait_for("Serving")
        stack.running["decoding"].wait_for(".decoding has ", 600)
        stack.running["stages"].wait_for(".delivery has ")
        yield stack


@pytest.fixture(scope="module")
def browser(stack):
    with chromium() as browser:
        yield browser


@pytest.fixture
def prometheus(stack):
    """The shipped configuration, scraping quickly, with the workers' addresses in place of their DNS names."""
    config = yaml.safe_load(stack.here((ROOT / "deploy/prometheus/prometheus.yml").read_text()))
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(ROOT / "deploy/prometheus" / name) for name in config["rule_files"]]
    (job,) = config["scrape_configs"]
    job["static_configs"][0]["targets"] += map(stack.metrics_address, job.pop("dns_sd_configs")[0]["names"])
    folder, address = stack.deployment.folder, f"127.0.0.1:{free_port()}"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    flags = {"config.file": folder / "prometheus.yml", "storage.tsdb.path": folder, "web.listen-address": address}
    process = stack.start("prometheus", [need("prometheus"), *(f"--{name}={value}" for name, value in flags.items())])
    process.wait_for("Server is ready")

    def values(query):
        result = json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': query})}"))["data"]["result"]
        return [value for series in result if math.isfinite(value := float(series["value"][1]))]

    yield values
    process.stop(signal.SIGKILL)


def test_prometheus_scrapes_every_process_and_every_dashboard_query_has_data(stack, prometheus):
    wait_until(lambda: prometheus("up") == [1, 1, 1] and prometheus("count(gistline_sms_total)") == [10])
    stack.wait_for_sms(upload(stack.url, "school.wav", stack.token))
    panels = json.loads((ROOT / "deploy/grafana/dashboards/gistline.json").read_text())["panels"]
    queries = [re.sub(r"\$__\w+", "5m", target["expr"]) for panel in panels for target in panel["targets"]]
    assert len(queries) > 20
    for query in queries:
        wait_until(lambda query=query: prometheus(query), 60, query)
    assert prometheus("max(gistline_sms_total{outcome='delivered'})") == [1]
    assert prometheus("sum(gistline_audio_seconds_total)") == [pytest.approx(24.3, abs=0.1)]
    for name in set(re.findall(r"gistline_\w+", (ROOT / "deploy/prometheus/alerts.yml").read_text())):
        assert prometheus(name), f"an alert reads {name}, which nobody reports"


def test_a_stopped_stage_shows_in_the_metrics_the_table_and_the_console_until_it_is_back(stack, browser):
    def decoding(name):
        return sample(stack.metrics(), name, stage="decoding")

    def table_row():
        return next(line for line in stack.topics().splitlines() if line.startswith("features.short")).split()

    with console_page(browser, stack.url, stack.token) as page:
        column = page.locator("[data-stage=decoding]")
        expect(column).to_contain_text("no lag")
        assert stack.running["decoding"].stop() == 0
        id_ = upload(stack.url, "lunch.wav", stack.token)

        wait_until(lambda: decoding("gistline_lag_records") == 2)  # Its one window, and its end.
        first = decoding("gistline_lag_seconds")
        wait_until(lambda: decoding("gistline_lag_seconds") > first + 0.5)
        assert decoding("gistline_consumers") == 0
        *_, lag, _, unit, consumers = table_row()
        assert (lag, unit in ("s", "min"), consumers) == ("2", True, "0")
        expect(page.locator(".bottleneck")).to_have_attribute("data-stage", "decoding")
        expect(column).to_contain_text(re.compile("lag 2 .*stopped"))
        expect(page.locator("#verdict")).to_contain_text(
            "No worker runs decoding. Bottleneck: decoding, with 1 voicemail"
        )

        stack.start("decoding")
        stack.wait_for_sms(id_)
        wait_until(lambda: decoding("gistline_lag_records") == decoding("gistline_lag_seconds") == 0)
        assert table_row()[-3:] == ["0", "-", "1"]
        expect(column).to_contain_text(re.compile("no lag.*1 worker"))
        expect(page.locator("#verdict")).to_have_text("Every stage is keeping up.")


def test_a_dropped_file_passes_the_workers_and_never_reaches_the_stacks_smsc(stack, browser):
    before = stack.metrics()
    with console_page(browser, stack.url, stack.token) as page:
        page.set_input_files("#file", EXAMPLES / "lunch.wav")
        expect(page.locator(".handset")).to_contain_text(re.compile("Simulated handset.*Helen.*delivered"))
    last = json.loads(stack.topics("--tail", "pdus", "--json").splitlines()[-1])["record"]
    assert last["voicemail"]["run"] == "console"
    wait_until(lambda: sample(page := stack.metrics(), "gistline_lag_records") == 0 and written(page) > written(before))
    for name in ("gistline_voicemails_accepted_total", "gistline_sms_total", "gistline_outbox_parts"):
        assert sample(stack.metrics(), name) == sample(before, name)


def written(metrics):
    return sample(metrics, "gistline_topic_records_total", topic="pdus")


def test_workers_on_one_host_each_serve_metrics_behind_the_token_and_nothing_else(stack):
    addresses = {stack.metrics_address(name) for name in WORKERS}
    assert len(addresses) == 2
    for address in addresses:
        assert sample(fetch(f"http://{address}/metrics", stack.token), "process_cpu_seconds_total") > 0
        with pytest.raises(HTTPError, match="401"):
            fetch(f"http://{address}/metrics")
        with pytest.raises(HTTPError, match="404"):
            fetch(f"http://{address}/topics/pdus", stack.token)


def test_metrics_follow_the_conventions_and_neither_they_nor_the_logs_hold_private_text(stack):
    stack.wait_for_sms(upload(stack.url, "lunch.wav", stack.token, caller="+14155550169"))
    pages = [stack.metrics(), *(fetch(f"http://{stack.metrics_address(n)}/metrics", stack.token) for n in WORKERS)]
    for page in pages:
        subprocess.run([need("promtool"), "check", "metrics"], input=page, text=True, check=True)
    logs = [stack.running[name].log for name in ("serve", *WORKERS)]
    assert all(json.loads(line)["level"] for log in logs for line in log.splitlines())
    everything = "".join([*pages, *logs, stack.running["smsc"].log])
    assert not re.search(f"Helen|Friday|2025550123|4155550169|{stack.token}", everything)
