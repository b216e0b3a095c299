"""CHAT transcripts (MacWhinney 2000), parsed by pylangacq: words or %mor categories."""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from upred.readers.inputs import Lines, Tally, numbered, place
from upred.readers.trees import Bracketing

if TYPE_CHECKING:
    from pylangacq import CHAT, Age, Participant, Token, Utterance

ADULTS = "adults"

_ADULT_MONTHS = 18 * 12
_YOUNG_ROLES = {
    "Target_Child", "Child", "Boy", "Girl", "Brother", "Sister", "Sibling", "Cousin", "Playmate",
    "Friend", "Student", "Teenager",
}  # fmt: skip
_UNKNOWN_ROLES = {
    "Media", "Toy", "Environment", "Non_Human", "Text", "PlayRole", "Group", "Unidentified",
    "Uncertain",
}  # fmt: skip
_PHONETIC = re.compile("[˞˥-˫꜀-ꜟ]")  # rhoticity and tone letters, which Unicode counts as symbols
_TIER = re.compile(r"([*%@][^\s:]+):[ \t]*")
_PROSODY = re.compile("↫[^↫]*↫|[:〔〕⁎⁑⁇§]")  # stuttering, lengthening, and voice quality


def looks_like_chat(lines: list[str]) -> bool:
    """Whether these first lines open a transcript."""
    return next(filter(None, map(str.strip, lines)), "") in ("@UTF8", "@Begin")


class Transcripts:
    """Reads transcripts one after another, keeping the chosen speakers and ages."""

    def __init__(
        self,
        speakers: str | Sequence[str],
        ages: tuple[float, float] | str | None,
        categories: bool,
        notes: list[str],
    ) -> None:
        if isinstance(speakers, str):
            speakers = speakers.replace(",", " ").split()
        if isinstance(ages, str):
            ages = months_of(ages)
        self._wanted = {name.casefold() for name in speakers if not name.startswith("-")}
        self._unwanted = {name[1:].casefold() for name in speakers if name.startswith("-")}
        self._ages, self._categories, self._notes = ages, categories, notes
        self._names_met: set[str] = set()
        self._ages_met: list[float] = []

    def utterances(self, file: str, batches: Iterator[Lines]) -> Lines | None:
        """One file's utterances as spaced words or categories, or None at an unwanted age."""
        text, starts = _standard_form(file, batches, ("%mor:",))
        utterances, chosen, age = self._read(file, text, len(starts))
        if not self._is_of_age(file, age):
            return None
        texts = self._texts(file, text, utterances, starts, chosen)
        kept = [i for i, text in texts.items() if text]
        speakers = [utterances[i].participant or "" for i in kept]
        return Lines([starts[i][0] for i in kept], [texts[i] for i in kept], speakers, age)

    def bracketings(self, file: str, batches: Iterator[Lines]) -> list[Bracketing]:
        """One file's utterances, with the brackets that their %gra tiers imply."""
        text, starts = _standard_form(file, batches, ("%mor:", "%gra:"))
        utterances, chosen, age = self._read(file, text, len(starts))
        if not self._is_of_age(file, age):
            return []
        found, unparsed = [], Tally()
        for utterance, (line, _) in zip(utterances, starts, strict=True):
            tokens = utterance.tokens or []
            words = [_category(t) if self._categories else _spelling(t.word) for t in tokens]
            if utterance.participant in chosen and any(words):
                heads = [token.gra.head if token.gra else -1 for token in tokens]
                try:
                    found.append(Bracketing.from_heads(words, heads))
                except ValueError:
                    unparsed.add(line)
        self._notes += unparsed.notes(file, "left out, since no %gra line gives its tree")
        return found

    def check_choices(self) -> None:
        """Refuse a speaker or a range of ages that no file had."""
        if not self._names_met:
            return
        met = {name.casefold() for name in self._names_met} | {ADULTS}
        if unknown := (self._wanted | self._unwanted) - met:
            names = ", ".join(sorted(self._names_met - {""}))
            raise ValueError(f"no speaker is called {min(unknown)!r}: choose from {names}")
        if self._ages and not any(self._ages[0] <= age < self._ages[1] for age in self._ages_met):
            ages = self._ages_met
            known = f"they run from {min(ages):.1f} to {max(ages):.1f}" if ages else "none is given"
            low, high = self._ages
            raise ValueError(f"no child's age is from {low:g} to {high:g} months: {known}")

    def _read(
        self, file: str, text: str, count: int
    ) -> tuple[list[Utterance], set[str], float | None]:
        """The utterances, the codes of the chosen speakers, and the child's age."""
        chat = _parsed(file, text, "%mor")
        people = {person.code: person for person in chat.participants()}
        utterances = _spoken(chat)
        if len(utterances) != count:
            raise ValueError(f"{file}: only {len(utterances)} of {count} '*' lines are CHAT")
        codes = {u.participant or "" for u in utterances} | set(people)
        chosen = {code for code in codes if self._is_chosen(code, people.get(code))}
        return utterances, chosen, _childs_age(people)

    def _texts(
        self,
        file: str,
        text: str,
        utterances: list[Utterance],
        starts: list[tuple[int, int]],
        chosen: set[str],
    ) -> dict[int, str]:
        texts, untagged = {}, Tally()
        plain: list[Utterance] = []
        for i, (utterance, (line, mor_line)) in enumerate(zip(utterances, starts, strict=True)):
            if utterance.participant not in chosen:
                continue
            if mor_line and not utterance.tokens:
                outcome = (
                    "the utterance was left out" if self._categories else "the words were read"
                )
                self._notes.append(
                    f"{place(file, mor_line)}: %mor does not match line {line}; {outcome}"
                )
                plain = plain or _spoken(_parsed(file, text, None))
                utterance = plain[i]
            texts[i] = _categories(utterance) if self._categories else _words(utterance)
            if self._categories and not mor_line and _words(utterance):
                untagged.add(line)
        self._notes += untagged.notes(file, "left out, since it has no %mor line")
        return texts

    def _is_chosen(self, code: str, person: Participant | None) -> bool:
        names = {code}
        if person is not None:
            adult = person.role not in _YOUNG_ROLES | _UNKNOWN_ROLES and code != "CHI"
            if person.age is not None:
                adult = _months(person.age) >= _ADULT_MONTHS
            names |= {person.role, ADULTS if adult else ""}
        self._names_met |= names
        names = {name.casefold() for name in names}
        return bool(names & self._wanted or not self._wanted) and not names & self._unwanted

    def _is_of_age(self, file: str, age: float | None) -> bool:
        if self._ages is None:
            return True
        if age is None:
            self._notes.append(f"{file}: left out, since it gives no age for one target child")
            return False
        self._ages_met.append(age)
        return self._ages[0] <= age < self._ages[1]


def _childs_age(people: dict[str, Participant]) -> float | None:
    """The age of the target child or, if there is not exactly one, of CHI."""
    targets = [person for person in people.values() if person.role == "Target_Child"]
    child = targets[0] if len(targets) == 1 else people.get("CHI")
    return _months(child.age) if child and child.age else None


def _months(age: Age) -> float:
    """The age in months. Days never add up to a month: 2;11.30 is still under three years."""
    return 12 * age.years + (age.months or 0) + min((age.days or 0) / 30, 0.99)


def _standard_form(
    file: str, batches: Iterator[Lines], kept: tuple[str, ...]
) -> tuple[str, list[tuple[int, int]]]:
    """The headers, main tiers and `kept` tiers, and each utterance's line and %mor line (or 0).

    pylangacq keeps no line numbers, and passes over in silence what editors do to tabs.
    """
    tiers: list[str] = []
    starts: list[tuple[int, int]] = []
    wanted = True
    for number, line in numbered(batches):
        if line.startswith(("*", "%", "@")):
            wanted = line[0] != "%" or line.startswith(kept)
            if not wanted:
                continue
            tier = _TIER.match(line)
            if line[0] == "*":
                if not tier:
                    raise ValueError(f"{place(file, number)}: expected a speaker, as in '*MOT:'")
                starts.append((number, 0))
            elif line.startswith("%mor:") and starts:
                starts[-1] = starts[-1][0], number
            tiers.append(f"{tier[1]}:\t{line[tier.end() :].rstrip()}" if tier else line.rstrip())
        elif line.strip():
            if not (tiers and line[0].isspace()):
                raise ValueError(f"{place(file, number)}: a CHAT line starts with @, *, % or a tab")
            if wanted:
                tiers[-1] += f" {line.strip()}"
    return "\n".join(tiers) + "\n", starts


def _parsed(file: str, text: str, mor_tier: str | None) -> CHAT:
    try:
        from pylangacq import CHAT
    except ImportError:
        raise ImportError("CHAT needs the extra upred[chat]: pip install pylangacq") from None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # misaligned tiers are noted here, with their lines
        return CHAT.from_strs([text], [file], parallel=False, strict=False, mor_tier=mor_tier)


def _spoken(chat: CHAT) -> list[Utterance]:
    return [utterance for utterance in chat.utterances() if utterance.participant is not None]


def _words(utterance: Utterance) -> str:
    return " ".join(filter(None, [_spelling(token.word) for token in utterance.tokens or ()]))


def _categories(utterance: Utterance) -> str:
    return " ".join(filter(None, map(_category, utterance.tokens or ())))


def _category(token: Token) -> str:
    """A clitic, which has no word of its own, has a category; a prefix (`un#v`) has none."""
    is_punctuation = token.word and not _spelling(token.word)
    return "" if is_punctuation else (token.pos or "").rpartition("#")[2]


@lru_cache(1 << 16)
def _spelling(word: str) -> str:
    """The word without marks of how it was said, or nothing if it is punctuation."""
    letters = [
        letter
        for letter in _PROSODY.sub("", word)
        if letter in "+~"
        or _PHONETIC.match(letter)
        or unicodedata.category(letter) not in ("Cc", "Sk", "Sm", "So")
    ]
    return "".join(letters) if any(map(str.isalnum, letters)) else ""


def months_of(ages: str) -> tuple[float, float]:
    """The ends of a range such as `24-36`, `2;0-3;0` or `-30`, in months."""
    match = re.fullmatch(r"(?:(\d+);)?(\d*)-(?:(\d+);)?(\d*)", ages.strip())
    if match is None:
        raise ValueError(f"the ages are a range such as 24-36 (months) or 2;0-3;0, not {ages!r}")
    low_years, low, high_years, high = (int(number or 0) for number in match.groups())
    return 12 * low_years + low, (12 * high_years + high if match[3] or match[4] else math.inf)
