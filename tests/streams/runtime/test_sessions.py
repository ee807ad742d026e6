from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import REGISTRY

from streams.runtime.sessions import Sessions
from tests.streams.runtime.harness import Counting, pieces


def feed(arrivals):
    """Return each run's pieces, the runs that ended, and the positions of the arrivals that may be acked."""
    sessions, fed, ended, acked = Sessions(Counting(), 60, 60), {}, [], []
    for position, piece in enumerate(arrivals):
        run, handles = sessions.admit(piece, position)
        acked += handles
        if run:
            fed.setdefault(id(run), (run, []))[1].append(piece.index)
            ended += [id(run)] * piece.last
    return [indexes for _, indexes in fed.values()], [fed[run][1] for run in ended], acked


@given(st.integers(1, 5), st.lists(st.integers(0, 4)))
def test_a_session_gets_pieces_once_and_in_order_whatever_arrives(total, order):
    voicemail = pieces(total)
    runs, ended, acked = feed([voicemail[index % total] for index in order])
    assert all(indexes == list(range(len(indexes))) for indexes in runs)
    assert all(indexes == list(range(total)) for indexes in ended)
    assert len(acked) == len(set(acked))


@given(st.integers(1, 5), st.lists(st.booleans()))
def test_two_interleaved_submissions_give_a_whole_voicemail_and_leave_nothing_unacked(total, turns):
    voicemail = pieces(total)
    copies, arrivals = [list(voicemail), list(voicemail)], []
    for turn in turns:
        arrivals += [copies[turn].pop(0)] if copies[turn] else []
    _, ended, acked = feed(arrivals + copies[0] + copies[1])
    assert ended
    assert sorted(acked) == list(range(2 * total))


def test_nothing_is_acked_until_the_voicemail_ends():
    voicemail = pieces(3)
    assert feed(voicemail[:2])[2] == []
    assert feed(voicemail)[2] == [0, 1, 2]


def test_a_call_without_piece_0_is_counted_and_named_once(caplog):
    before, call = REGISTRY.get_sample_value("gistline_tails_dropped_total"), pieces(4)
    assert feed(call[1:]) == ([], [], [0, 1, 2])
    feed(pieces(4, stored=True)[1:])
    assert REGISTRY.get_sample_value("gistline_tails_dropped_total") == before + 1
    assert [line.voicemail for line in caplog.records] == [call[0].voicemail.id]
