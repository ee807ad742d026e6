"""Rebuilds the shipped text models from `corpus/`. Run it again to carry on after a stop."""

import math
import random
import re
import zlib
from pathlib import Path

from msgspec.structs import replace

from agents.category.categoriser import SPAM, can_label
from agents.category.language_models import Recipe
from gistline.engines.text.categoriser import SHIPPED, load_categoriser, save_categoriser
from gistline.engines.text.tagger import FILE_NAME, read_adapter
from gistline.engines.text.training.examples import Example, read_examples
from gistline.engines.text.training.text import train_text
from schemas.settings import Settings

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".cache/tagger"
FIRST_EPOCHS, SECOND_EPOCHS = 2, 1
"""A fourth pass over the long messages learns them by heart, and does worse on others."""
SHORT_WORDS, PADDED = 28, 450
SPAM_ODDS = 4
"""One message in 25 of the corpus is spam. The shipped model expects so many times those odds of a real mailbox."""


def fit_ngrams(examples: list[Example]) -> None:
    train_text(examples, Recipe(), SHIPPED, Settings(), ngram_only=True)
    categoriser = load_categoriser()
    categoriser.spam.alone.offsets[categoriser.spam.classes.index(SPAM)] += math.log(SPAM_ODDS)
    save_categoriser(categoriser, SHIPPED)


def with_small_talk(news: Example, chat: Example) -> Example:
    """A short message followed by the body of an idle one. The corpus seldom shows that any news outranks chat."""
    body = [sentence for sentence in re.split(r"(?<=[.?!]) ", chat.text[chat.spans["keep"][0][0] :]) if sentence][:4]
    added = " ".join(body)
    spans = {name: places for name, places in news.spans.items() if name != "extra"}
    return replace(news, id=f"{news.id}+{chat.id}", text=f"{news.text} {added[0].upper()}{added[1:]}", spans=spans)


def padded_messages(examples: list[Example]) -> list[Example]:
    short = (one for one in examples if len(one.text.split()) < SHORT_WORDS)
    news = [one for one in short if one.priority != "low" and one.spans.get("keep") and can_label(one.text)]
    idle = (one for one in examples if one.id.startswith("personal") and one.priority == "low")
    chats = [one for one in idle if one.spans["keep"] and not (one.spans["caller"] or one.spans["phone"])]
    chance = random.Random(0)
    return [with_small_talk(one, chance.choice(chats)) for one in chance.sample(news, PADDED)]


def times_taught(example: Example) -> int:
    """The second stage dwells on numbers, the hardest to learn. Of the long messages it keeps a share in mind."""
    if example.id.startswith("numbers"):
        return 3
    if example.id.startswith(("scattered", "spam")) or len(example.text.split()) < SHORT_WORDS:
        return 1
    return int(zlib.crc32(example.id.encode()) % 3 == 0)


def second_stage(examples: list[Example]) -> list[Example]:
    return [*(one for one in examples for _ in range(times_taught(one))), *padded_messages(examples)]


def main() -> None:
    from gistline.engines.text.training.tagger import train_tagger

    examples = read_examples([ROOT / "corpus"])
    fit_ngrams(examples)
    train_tagger(examples, None, FIRST_EPOCHS, WORK, WORK, print)
    train_tagger(second_stage(examples), read_adapter(WORK / FILE_NAME), SECOND_EPOCHS, SHIPPED, WORK, print)


if __name__ == "__main__":
    main()
