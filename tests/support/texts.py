"""Texts that other encoders have got wrong."""

from hypothesis import strategies as st

from agents.shared import gsm

AWKWARD = [
    "Hello World!",
    "ann_b@x.org $5 £3",
    "1234567",
    "1234567@",
    "abcdefghij" * 16,
    "abcdefghij" * 20,
    "a" * 152 + "€" + "b" * 20,
    "a" * 159 + "[",
    "a" * 153 + "b" * 8,
    "".join(sorted(gsm.ALPHABET - set("\r\n\f"))),
    "Привет, это Аня",
    "я" * 71,
    "a" * 66 + "😀" + "b" * 20,
]

gsm_texts = st.text(st.sampled_from(sorted(gsm.ALPHABET)) | st.sampled_from("€[@a"), max_size=20).flatmap(
    lambda end: st.integers(0, 320).map(lambda size: "a" * size + end)
)
any_texts = gsm_texts | st.tuples(st.integers(0, 140), st.text()).map(lambda pair: "a" * pair[0] + pair[1])
