"""`gistline`, with stages that need no model: what is "said" in a voicemail is its file's name.

A name with "damaged" in it fails in chunking. One with "slow" takes a while to decode, until `state_dir` holds `hurry`.
"""

import time
from pathlib import Path

from msgspec.structs import replace

from agents.agent import Stateless
from gistline import service
from gistline.cli import main
from schemas.audio import Array, Chunk, End, Features, Hypothesis, Window
from schemas.errors import BadInputError
from schemas.notification import Labels, Notification
from schemas.speech import Speech, Transcript, Word
from schemas.summary import Gist, Name, Summary
from tests.support.smsc import pdus

WINDOW = Window(0, 16_000)


class StandIn(Stateless):
    def __init__(self, stage, settings):
        self.stage, self.hurry = stage, Path(settings.state_dir) / "hurry"

    def process(self, record):
        if isinstance(record, End) and self.stage != "confidence":
            return [record]
        return getattr(self, self.stage)(record, record.voicemail)

    def chunking(self, _, of):
        if "damaged" in of.label:
            raise BadInputError("the audio is damaged: none of it decodes")
        chunks = [Chunk(voicemail=of, index=n, window=WINDOW, spans=[], samples=bytes(1000)) for n in range(3)]
        return [*chunks, End(voicemail=of, index=3, windows=[], duration=9)]

    def features(self, chunk, of):
        arrays = {"mel": Array((200_000,), bytes(400_000 if "slow" in of.label else 2))}  # Large ones fill a channel.
        return [Features(voicemail=of, index=chunk.index, window=WINDOW, spans=[], arrays=arrays)]

    def decoding(self, features, of):
        if "slow" in of.label and not self.hurry.exists():
            time.sleep(1)
        return [Hypothesis(voicemail=of, index=features.index, window=WINDOW, context_start=0, words=[])]

    def confidence(self, record, of):
        words = [Word(word, n, n + 1, (0.99, 0.5, 0.8)[n % 3], n == 1) for n, word in enumerate(of.label.split())]
        return [Transcript(voicemail=of, speech=Speech(status="ok", duration=9, words=words))] if record.final else []

    def summary(self, record, of):
        return [Summary(voicemail=of, speech=record.speech, gist=Gist(caller=Name("Helen", 0, 1)))]

    def category(self, record, of):
        labels = Labels(priority="high" if of.urgent else "low", category="work", priorities={"low": 0.9, "high": 0})
        return [Notification(voicemail=of, speech=record.speech, gist=record.gist, labels=labels)]

    def sms(self, record, of):
        made = pdus(f"Helen: {record.speech.text}"[:160], of=of)
        return [replace(made, speech=record.speech, gist=record.gist, labels=record.labels)]


if __name__ == "__main__":
    service.build_agent = StandIn
    main()
