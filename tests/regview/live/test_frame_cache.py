from unittest.mock import Mock

import pytest

from regcore import DataError
from regview.live.frame_cache import MAX_ENTRIES, clear_frame_cache, get_cached_frames


@pytest.fixture(autouse=True)
def reset_cache():
    clear_frame_cache()


def test_packet_is_built_once_until_evicted():
    build_packet = Mock(return_value=b"frames")
    assert get_cached_frames("key", build_packet) == b"frames"
    assert get_cached_frames("key", build_packet) == b"frames"
    assert build_packet.call_count == 1
    for index in range(MAX_ENTRIES):
        get_cached_frames(str(index), bytes)
    get_cached_frames("key", build_packet)
    assert build_packet.call_count == 2


def test_failed_build_is_not_cached():
    with pytest.raises(DataError):
        get_cached_frames("key", Mock(side_effect=DataError("Too few rows.")))
    assert get_cached_frames("key", lambda: b"frames") == b"frames"
