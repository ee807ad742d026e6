from benchmarks.route_faults import through_other_routes
from devtools.postgres import DEBIAN_FOLDERS
from tests.support.needs import need


def test_a_provider_mail_and_the_webhook_lose_nothing_and_repeat_only_what_they_count(tmp_path):
    need("pg_ctl", *DEBIAN_FOLDERS)
    figures = through_other_routes(tmp_path, total=25)
    for channel in ("sms", "email", "webhook"):
        assert (figures[channel]["lost"], figures[channel]["unexplained_repeats"]) == (0, 0)
    assert (figures["audio_left"], figures["email"]["duplicated"] > 0) == (0, True)
