"""Strategies that spoil a good sample in a few places."""

import copy

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

ANY_TEXT = st.text(st.characters() | st.sampled_from("\0\ud800\udfff\\u0 \n\u2028"), max_size=12)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=4,
)


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged(draw, sample, values=ANY_JSON):
    """JSON with some values replaced, and some fields left out."""
    sample = copy.deepcopy(sample)
    for _ in range(draw(st.integers(1, 3))):
        places = list(_places(sample))
        holder, key = places[draw(st.integers(0, len(places) - 1))]
        if isinstance(holder, dict) and len(holder) > 1 and draw(st.integers(0, 3)) == 3:
            del holder[key]
        else:
            holder[key] = draw(values)
    return sample


@st.composite
def spliced(draw, sample, pieces):
    """Text or bytes with some stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        sample = sample[:start] + draw(pieces) + sample[start + draw(st.integers(0, 4)) :]
    return sample
