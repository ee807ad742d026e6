"""Finds the stage that holds the flow up."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from gistline.monitoring.status import TopicStatus
from streams.runtime.topics import AUDIO, CHUNKS, FEATURES, HYPOTHESES, STAGES

BEHIND_SECONDS = 3


def waiting(statuses: Iterable[TopicStatus], engine: str) -> list[TopicStatus]:
    """The lanes where records wait for their stage.

    A running stage keeps some unfinished on purpose, until a call or its decoding ends. The hybrid engine's features
    and decoding do so too, as they follow a whole call.
    """
    while_live = [topic.name for topic in ((AUDIO, CHUNKS, FEATURES) if engine == "hybrid" else (AUDIO,))]

    def kept(status: TopicStatus) -> bool:
        return status.topic == HYPOTHESES.name or (status.lane == "live" and status.topic in while_live)

    return [status for status in statuses if status.stage and status.lag and not (status.consumers and kept(status))]


def bottleneck(lanes: Sequence[TopicStatus], loads: Sequence[Mapping[str, float]]) -> str | None:
    """`lanes` are those that are `waiting`, and `loads` are each process's busy threads by stage.

    It is the first stage that has work and no worker. Otherwise it starts from the last that is about as far behind as
    any. A slow stage delays those before it in its process, as it takes their threads or fills their channels, and the
    queue then forms in front of them. So of that stage and the later ones with work, the busiest there is named.
    """
    if stopped := [lane.stage for lane in lanes if not lane.consumers]:
        return stopped[0]
    threshold = max([BEHIND_SECONDS, *(lane.oldest_seconds / 5 for lane in lanes)])
    behind = {lane.stage for lane in lanes if lane.oldest_seconds >= threshold}
    with_work = [stage for stage in STAGES if any(lane.stage == stage for lane in lanes)]
    if not (last := next((stage for stage in reversed(with_work) if stage in behind), None)):
        return None
    busy: Counter[str] = Counter()
    for load in loads:
        busy.update(load if last in load else {})
    return max(with_work[with_work.index(last) :], key=busy.__getitem__)
