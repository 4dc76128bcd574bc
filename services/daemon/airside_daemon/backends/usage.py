"""Counts the tokens and cost of one CLI process, whichever way the CLI reports them."""

import contextlib
import math
from decimal import Decimal
from typing import NamedTuple

from airside_daemon.backends.lines import Json
from airside_protocol.reports import Usage
from airside_protocol.resources.budgets import TICKS_PER_DOLLAR

_LARGEST = 2**50


class Spent(NamedTuple):
    """`input` leaves out the tokens that were read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    ticks: int = 0

    @classmethod
    def read(cls, figures: Json | None, *names: str) -> "Spent":
        """Takes the fields, in order, from these keys."""
        return cls(*(int(_number(figures.get(name))) for name in names)) if isinstance(figures, dict) else cls()

    def costing(self, dollars: object) -> "Spent":
        return self._replace(ticks=min(round(Decimal(str(_number(dollars))) * TICKS_PER_DOLLAR), _LARGEST))

    def without_cached_input(self) -> "Spent":
        """For a CLI whose input figure includes the cached tokens."""
        return self._replace(input=max(0, self.input - self.cache_read - self.cache_write))

    def plus(self, other: "Spent") -> "Spent":
        return Spent(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def since(self, earlier: "Spent") -> "Spent":
        """The growth of a running total. One that shrank was begun again from zero."""
        growth = Spent(*(now - before for now, before in zip(self, earlier, strict=True)))
        return self if min(growth) < 0 else growth


def _number(value: object) -> float:
    return min(value, _LARGEST) if isinstance(value, int | float) and 0 < value < math.inf else 0


def list_price(spent: Spent, model: str | None) -> int | None:
    """The ticks that one model call costs at the provider's published prices, if they are known."""
    if not model:
        return None
    import genai_prices  # large, and not needed for a CLI that reports its cost

    usage = genai_prices.Usage(
        input_tokens=spent.input + spent.cache_read + spent.cache_write,
        output_tokens=spent.output,
        cache_read_tokens=spent.cache_read,
        cache_write_tokens=spent.cache_write,
    )
    with contextlib.suppress(LookupError, ValueError):
        price = genai_prices.calc_price(usage, model.rpartition("/")[2]).total_price
        return min(round(price * TICKS_PER_DOLLAR), _LARGEST)
    return None


class Meter:
    def __init__(self, model: str | None) -> None:
        self.model = model
        self._spent = Spent()
        self._listed: int | None = 0

    def add(self, spent: Spent) -> None:
        """Each call is priced alone, since some prices rise with the size of the request."""
        self._spent = self._spent.plus(spent)
        if any(spent) and self._listed is not None:
            price = None if self._spent.ticks else list_price(spent, self.model)
            self._listed = None if price is None else self._listed + price

    def report(self, unsettled: Spent = Spent()) -> Usage:  # noqa: B008
        """A CLI that knows no price says zero, so zero is never taken as the provider's figure."""
        spent = self._spent.plus(unsettled)
        return Usage(
            input_tokens=spent.input,
            output_tokens=spent.output,
            cache_read_tokens=spent.cache_read,
            cache_write_tokens=spent.cache_write,
            cost_ticks=spent.ticks or self._listed or None,
            model=self.model if isinstance(self.model, str) else None,
        )
