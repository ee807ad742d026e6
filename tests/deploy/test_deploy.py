"""The files in deploy/, and docker-compose.yml, as their own tools read them."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from gistline.settings import load_settings
from tests.support.needs import ROOT, need

PROMETHEUS = ROOT / "deploy/prometheus"
COMPOSE_PLUGIN_FOLDERS = ("/usr/libexec/docker/cli-plugins", Path.home() / ".docker/cli-plugins")


def test_each_alert_fires_when_it_should_and_not_before():
    subprocess.run([need("promtool"), "test", "rules", PROMETHEUS / "alerts.test.yml"], check=True)
    (group,) = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    cases = yaml.safe_load((PROMETHEUS / "alerts.test.yml").read_text())["tests"]
    checks = {(check["alertname"], "exp_alerts" in check) for case in cases for check in case["alert_rule_test"]}
    assert checks == {(rule["alert"], firing) for rule in group["rules"] for firing in (True, False)}


def test_promtool_accepts_the_scrape_configuration():
    subprocess.run([need("promtool"), "check", "config", "--syntax-only", PROMETHEUS / "prometheus.yml"], check=True)


def test_compose_accepts_the_file_and_publishes_ports_on_loopback_only():
    command = [need("docker-compose", *COMPOSE_PLUGIN_FOLDERS), "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]
    published = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])}
    assert published == {(name, "127.0.0.1") for name in ("serve", "prometheus", "grafana")}
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all(Path(volume["source"]).is_dir() for volume in mounts if volume["type"] == "bind")


def test_each_stack_makes_its_own_passwords_and_keeps_them(tmp_path):
    def settings_of(name):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        subprocess.run([sys.executable, ROOT / "deploy/compose/make_secrets.py", folder, "db:1", "smsc:2"], check=True)
        settings = load_settings(folder / "gistline.toml", environ={})
        assert settings.intake.tokens == (folder / "token").read_text()
        return {settings.intake.tokens, settings.ledger.url, settings.delivery.smsc}

    first = settings_of("one")
    assert settings_of("one") == first
    assert not settings_of("other") & first
