import pytest

from gistline.settings import load_settings, setting_fields, variable_name
from schemas.errors import SettingsError
from schemas.profile import Profile


def from_file(tmp_path, content, **rest):
    (tmp_path / "gistline.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(tmp_path / "gistline.toml", **{"environ": {}} | rest)


def test_flag_beats_variable_beats_file(tmp_path):
    settings = from_file(
        tmp_path,
        'threads = 1\n[kafka]\nbrokers = "file:1"\nprefix = "file"\n',
        environ={"GISTLINE_KAFKA_BROKERS": "variable:1", "GISTLINE_THREADS": "2", "GISTLINE_KAFKA_TLS": "True"},
        flags={"threads": "3"},
    )
    kafka = settings.kafka
    assert (settings.threads, kafka.brokers, kafka.prefix, kafka.tls) == (3, "variable:1", "file", True)


def test_file_as_notepad_saves_it(tmp_path):
    assert from_file(tmp_path, b'\xef\xbb\xbfthreads = "2"\r\n').threads == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('[kafka]\nbroker = "a:1"', "Unknown setting kafka.broker .* Did you mean kafka.brokers"),
        ("[kafka]\nthreads = 2", "Unknown setting kafka.threads .* Did you mean threads"),
        ("threads = -1", "threads is wrong"),
        ("retention_days = nan", "retention_days is wrong"),
        ("retention_days = inf", "retention_days is wrong"),
        ("[profile]\ntime_zone = 'Mars/Olympus'", "Mars/Olympus"),
        ("[profile]\ntime_zone = 'EST'", "'EST' must be a name such as America/Chicago"),
        ("[profile]\nregion = 'EN'", "profile.region is wrong: 'EN' must be a country's"),
        ("[profile]\nquiet_hours = '10:00-07:00'", "would last nearly all day"),
        ("threads = “2”", "is not TOML in UTF-8.*line 1"),
        ("threads = 2".encode("utf-16"), "is not TOML in UTF-8"),
    ],
)
def test_mistake_is_named(tmp_path, content, said):
    with pytest.raises(SettingsError, match=said):
        from_file(tmp_path, content)


def test_profile_takes_the_spellings_of_a_directory(tmp_path):
    content = '[profile]\nregion = "UK"\nquiet_hours = "10pm-7am"\ncategories = "Family; office"\nmax_parts = 2'
    profile = from_file(tmp_path, content, flags={"profile.wake_for_high": "no", "profile.priorities": ""}).profile
    assert profile == Profile(
        region="GB", quiet_hours="22:00-07:00", categories="family,office", max_parts=2, wake_for_high=False
    )


def test_misspelt_variable_is_named():
    with pytest.raises(SettingsError, match="Did you mean GISTLINE_KAFKA_BROKERS"):
        load_settings(environ={"GISTLINE_KAFKA_BROKER": "a:1"})


def test_variables_that_kubernetes_adds_for_a_service_called_gistline_are_passed_over():
    added = ["SERVICE_HOST", "SERVICE_PORT_HTTP", "PORT", "PORT_8470_TCP_ADDR", "SERVE_SERVICE_PORT", "SERVE_PORT"]
    assert load_settings(environ={f"GISTLINE_{name}": "tcp://10.0.0.1:80" for name in added}) == load_settings(
        environ={}
    )


def test_misspelt_variable_that_ends_in_port_is_refused():
    with pytest.raises(SettingsError, match="Did you mean GISTLINE_MONITORING_PORT"):
        load_settings(environ={"GISTLINE_MONITORNG_PORT": "9000"})


def test_every_setting_has_a_variable_of_its_own():
    assert len({variable_name(name) for name in setting_fields()}) == len(setting_fields())
