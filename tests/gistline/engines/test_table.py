from typing import get_args

from gistline.engines import ENGINES
from schemas.settings.recognition import EngineName


def test_each_engine_that_the_setting_allows_is_in_the_table():
    assert set(ENGINES) == set(get_args(EngineName))
