"""Rows that sum up other rows, known by their arithmetic and so in any language.

Any row can be the sum of two others by accident. So each match gets a rough chance of being one,
from its digits, the number of rows that it adds up, and how unlike the data its row looks.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats
from ..names import name_key
from .numerals import marks_shown, number, tidy

# Words only add to the evidence, or stop a run at a total that no longer adds up.
TOTAL_WORD = re.compile(
    r"(sub)?total(s|e|es|t)?|totaal|(zwischen)?summe|gesamt|yhteensä|razem|celkem|toplam|итого"
    r"|всего|[合小总總][计計]|합계"
)
# These are also names of places.
SUM_OR_MEAN_WORD = re.compile(r"sum|summa|suma|somme|mean|average|mittelwert|moyenne|promedio")
_SUMMARY_WORD = re.compile(
    f"{TOTAL_WORD.pattern}|{SUM_OR_MEAN_WORD.pattern}|median|min(imum)?|max(imum)?|sd|stdev|count"
)
_MOST_COLUMNS, _SAMPLE = 40, 200
_FOOTER_ROWS = 8
_LONGEST_WINDOW = 250_000
_RARE = 0.1
_LIKELY, _NO_PROOF, _SURE, _CERTAIN = 0.02, 0.01, 1e-4, 1e-8
# The chance that a row of data has a summary's word, text among numbers, or a rare blank.
_WORD, _TEXT, _BLANK = 1e-4, 1e-2, 0.1


def summary_rows(table: pd.DataFrame) -> Booleans:
    """Totals, subtotals and means, below or above the rows that they sum up.

    >>> table = pd.DataFrame({"plot": ["1", "2", "3", "Össz"], "agb": [10.5, 20.1, 7.7, 38.3]})
    >>> summary_rows(table).tolist()
    [False, False, False, True]
    """
    found = np.zeros(len(table), bool)
    if len(table) < 3:
        return found
    values, oddness = _survey(table)
    if not values.size:
        return found
    # An accident early in the table can hide the last rows, so those get a look of their own.
    for skipped in (0, max(len(table) - _FOOTER_ROWS, 0)):
        for order in (slice(None), slice(None, None, -1)):
            if (found := _Ledger.of(values[order], oddness[order]).summaries(skipped)).any():
                return found[order]
    return found


def has_word(label: str, word: re.Pattern[str]) -> bool:
    """Whether this is a short label, such as "Plot 3 total", with that word."""
    words = re.findall(r"[^\W\d]+", name_key(label))
    return len(words) <= 3 and any(map(word.fullmatch, words))


def _survey(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """The columns of numbers, and for each row the chance that data would look like it."""
    columns, oddness = [], np.ones(len(table))
    blanks, is_unique = [], np.zeros(len(table), bool)
    for _, column in table.iloc[:, :_MOST_COLUMNS].items():
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(dtype=float, na_value=np.nan)
            is_text = is_word = np.zeros(len(table), bool)
        else:
            values, is_text, is_word = _read(column)
        oddness[is_word] = _WORD
        blanks.append(np.isnan(values) & ~is_text)
        if np.isfinite(values).sum() > is_text.sum():
            columns.append(np.where(np.abs(values) < 1e12, values, np.nan))
            oddness[is_text] = np.minimum(oddness[is_text], _TEXT)
        elif (is_single := is_text & ~column.duplicated(keep=False).to_numpy()).mean() < _RARE:
            is_unique |= is_single
    rare = np.array([blank & (blank.mean() < 0.5) for blank in blanks]).any(axis=0)
    oddness[rare] = np.minimum(oddness[rare], _BLANK)
    # A label that no other row has, beside a blank that few have.
    rare = np.array([blank & (blank.mean() < _RARE) for blank in blanks]).any(axis=0) & is_unique
    oddness[rare] = np.minimum(oddness[rare], _TEXT * _BLANK)
    return np.array(columns).T, oddness


def _read(column: pd.Series) -> tuple[Floats, Booleans, Booleans]:
    """Each cell's number, whether it is text, and whether it has a summary's word."""
    cells, distinct = pd.factorize(column.astype(str).where(column.notna(), ""))
    values = pd.to_numeric(distinct, errors="coerce").to_numpy(dtype=float, copy=True)
    is_text, is_word = np.zeros((2, len(distinct)), bool)
    others = np.flatnonzero(np.isnan(values))
    texts = [tidy(cell) for cell in distinct[others]]
    if (mark := max(marks_shown(texts[:_SAMPLE]), default=".")) == ",":
        others, texts = np.arange(len(distinct)), [tidy(cell) for cell in distinct]
    for at, text in zip(others, texts, strict=True):
        if (value := number(text, mark)) is None:
            is_text[at] = True
            is_word[at] = has_word(text, _SUMMARY_WORD)
        else:
            values[at] = value
    # A word in most rows, as in the plots "Suma 1" to "Suma 9", marks nothing.
    return values[cells], is_text[cells], is_word[cells] & (is_word[cells].mean() <= 0.5)


@dataclass(frozen=True, eq=False)
class _Ledger:
    values: Floats
    oddness: Floats
    steps: Floats  # a column's last digit, such as 0.1
    grains: Floats  # what its values are multiples of, such as 33.3 stems a hectare
    spreads: Floats
    data: Floats  # `values`, with the summaries found so far set to NaN

    @classmethod
    def of(cls, values: Floats, oddness: Floats) -> _Ledger:
        sample = pd.DataFrame(values[:_SAMPLE])
        spreads = (sample.quantile(0.75) - sample.quantile(0.25)).to_numpy()
        digits = pd.DataFrame(_last_digits(values[:_SAMPLE]))
        steps = digits.quantile(0.3, interpolation="lower").fillna(1).to_numpy()
        grains = np.array(list(map(_grain, values[:_SAMPLE].T, steps)))
        return cls(values, oddness, steps, grains, spreads, values.copy())

    def summaries(self, skipped: int) -> Booleans:
        count = len(self.values)
        found, chance = np.zeros(count, bool), 1.0
        start = section = 0
        while match := self._next(start, skipped):
            row, likelihood = match
            found[row], self.data[row] = True, np.nan
            chance *= likelihood if likelihood < _NO_PROOF else 1
            # Further summaries of the same rows may follow, and then those of larger groups.
            while (row := row + 1) < count:
                fits = [self._chances(first, row, row + 1)[0] for first in (start, section, 0)]
                is_statistic = self.oddness[row] == _WORD and count - row <= _FOOTER_ROWS
                if min(fits) > _LIKELY and not (is_statistic and self._only_odd_from(row)):
                    break
                found[row], self.data[row] = True, np.nan
                section = row + 1 if min(fits[1:]) < fits[0] else section
            start = row
        reaches_the_end = start == count or (count - start <= _FOOTER_ROWS and start > _FOOTER_ROWS)
        return found & (chance < (_SURE if reaches_the_end else _CERTAIN))

    def _only_odd_from(self, row: int) -> bool:
        return bool((self.oddness[row:] < 1).all())

    def _next(self, start: int, skipped: int) -> tuple[int, float] | None:
        """The first row that sums up those from `start` on, looked for in growing windows."""
        stop, count = max(start + 1, skipped), len(self.values)
        while stop < count:
            first, stop = stop, min(start + 32 * (stop - start), stop + _LONGEST_WINDOW, count)
            chances = self._chances(start, first, stop)
            # Subtotals do not begin with two rows that look like any other.
            limits = np.where(self.oddness[first:stop] < _BLANK, _LIKELY, _SURE)
            if (hits := np.flatnonzero(chances < (_LIKELY if start else limits))).size:
                return first + int(hits[0]), float(chances[hits[0]])
        return None

    def _chances(self, start: int, first: int, stop: int) -> Floats:
        """For the rows `first` to `stop`: of matching the rows from `start` on by accident."""
        block, own = self.data[start : stop - 1], self.values[first:stop]
        oddness = self.oddness[first:stop]

        def running(cells: Floats | Booleans) -> Floats:
            return np.nancumsum(cells, axis=0, dtype=float)[first - start - 1 :]

        sums, counts, positive = running(block), running(~np.isnan(block)), running(block > 0)
        is_marked = (oddness < _BLANK)[:, None]
        # A spreadsheet adds the digits that it hides, and may round the result further.
        digit = np.minimum(np.fmax(_last_digits(own), self.steps), 1)
        slack = np.fmax(np.minimum(self.steps, 1) * np.sqrt(counts), digit) * 0.501
        with np.errstate(divide="ignore", invalid="ignore"):
            off_sum, off_mean = np.abs(own - sums), np.abs(own - sums / counts)
            is_sum, is_mean = off_sum <= slack, off_mean <= digit * 0.501
            adds_up = is_sum & (positive > (oddness == 1)[:, None]) & (running(block < 0) == 0)
            by_sum = np.where(adds_up, np.fmax(2 * off_sum, self.grains) / sums, 1)
            by_mean = np.where(is_marked, 2, 10) * np.fmax(2 * off_mean, self.grains) / self.spreads
        is_last = np.arange(first, stop)[:, None] == len(self.values) - 1
        by_mean = np.where(is_mean & (counts > 2) & (is_marked | is_last), by_mean, 1)
        # Columns often follow one another, so only the best two count.
        best = np.sort(np.fmin(np.fmin(by_sum, by_mean), 1), axis=1)[:, :2].prod(axis=1)
        added = np.where(adds_up, positive, 1).max(axis=1)
        agreeing = (is_sum | is_mean | (own == counts)).sum(axis=1)
        holds = (best < 1) & (2 * agreeing >= np.isfinite(own).sum(axis=1))
        chances = best * oddness * 0.5 ** np.minimum(added - 1, 60)
        # Two shares that make a whole, as 0.77 and 0.23 beside 1, are data too.
        chances = np.where((added == 2) & (oddness >= _BLANK), chances.clip(10 * _SURE), chances)
        # Data often repeat the row before, so the subtotal of one row proves nothing by its digits.
        is_repeat = (counts.max(axis=1) == 1) | ((added == 1) & (by_mean.min(axis=1) >= 1))
        return np.where(holds, np.where(is_repeat, np.minimum(oddness, _NO_PROOF), chances), 1)


def _grain(values: Floats, step: float) -> float:
    distinct = np.unique(np.append(values[np.isfinite(values)], 0))
    for grain in np.diff(distinct).min(initial=np.inf) / np.arange(1, 13):
        multiples = distinct / grain
        if step < grain / 20 and np.abs(multiples - multiples.round()).max() < 0.01:
            return float(grain)
    return step


def _last_digits(values: Floats) -> Floats:
    """The place of each value's last digit that is not 0, such as 0.1 or 100; NaN for 0."""
    digits = np.full(values.shape, 1e-6)
    for place in 10.0 ** np.arange(-5, 4):
        digits[np.abs(values / place - np.rint(values / place)) < 1e-7 / place] = place
    return np.where(np.abs(values) > 0, digits, np.nan)
