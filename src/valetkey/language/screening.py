"""Sets memos aside, drops filler, and stops at any word that rules a request out."""

from valetkey.language.refusals import ask, refuse, shown
from valetkey.language.words import Kind, Word

_DECISIVE = ("negation", "correction", "condition", "unlimited", "question")
_STOPS = frozenset(",.;!)\n。")
# Any other word may be meant for the wallet and not for the payee, so a memo holds it only inside quotes.
_IN_MEMO = frozenset((
    Kind.PURPOSE, Kind.WORD, Kind.NAME, Kind.THE, Kind.A, Kind.OF, Kind.MONTH, Kind.NUMBER, Kind.MARKER, Kind.FILLER,
    Kind.RELATION, Kind.SELF, Kind.ALL, Kind.COUNTER, Kind.OPENER, Kind.UNIT,
))  # fmt: skip
_ALSO_IN_MEMO = frozenset(
    ("you", "your", "payment", "refund", "tip", "gift", "deposit", "reward", "test", "退款", "还款")
)
_IN_PURPOSE = frozenset((Kind.PURPOSE, Kind.WORD, Kind.THE, Kind.A, Kind.OF, Kind.MONTH))
_ABOUT_THE_PAST = frozenset(("last", "yesterday", "earlier"))
_DESCRIBES = frozenset(("his", "her", "their", "fee", "fees", "bill", "new", "gas", "share")) | _ABOUT_THE_PAST
_DAYS_OF_MONTH = (Kind.NUMBER, Kind.ORDINAL)
_PAST_TIMES = (Kind.UNIT, Kind.DAYPART, Kind.WEEKDAY)


def screen(words: list[Word], typed: str) -> list[Word]:
    kept: list[Word] = []
    refused: list[Word] = []
    question: Word | None = None
    more: Word | None = None
    is_polite = is_payment = has_verb = False
    at = 0
    while at < len(words):
        word = words[at]
        kind, at = word.kind, at + 1
        if kind == Kind.VERB:
            has_verb, is_payment = True, word.value in ("send", "give", "toss", "split")
        elif kind == Kind.MEMO:
            word, at = _memo(words, at, typed)
        elif kind == Kind.ALLOWANCE:
            is_payment = False
        elif is_payment and kind == Kind.MARKER and word.value in ("for", "as") and (end := _purpose_end(words, at)):
            word, at = Word(Kind.MEMO, typed[words[at].start : words[end - 1].end], word.text), end
        elif kind == Kind.PURPOSE and not kept and at < len(words) and words[at].text == ":":
            continue  # A title, like "Payroll:"
        elif kind == Kind.DEBT:
            refused.append(Word(Kind.REFUSED, "past", word.text))
        elif kind == Kind.REFUSED:
            refused.append(word)
        elif kind == Kind.QUESTION_MARK:
            is_polite = is_polite and (question is None or question.end == word.start)
            question = word
            word = Word(Kind.BREAK, "comma", word.text)
        elif word.value == "polite" and kind in (Kind.OPENER, Kind.FILLER):
            is_polite = True
        elif kind == Kind.OPENER and word.value == "hesitation" and has_verb:
            refused.append(Word(Kind.REFUSED, "correction", word.text))
        elif kind == Kind.FILLER and word.value == "more":
            more = word
        if kind != Kind.FILLER:
            kept.append(word)
    if refused:
        word = min(refused, key=lambda word: _DECISIVE.index(word.value) if word.value in _DECISIVE else len(_DECISIVE))
        raise refuse(word.value, word.text)
    if question and not is_polite:
        raise refuse("question", question.text)
    if more and any(word.kind == Kind.ALLOWANCE or word.value in ("approve", "allow") for word in kept):
        raise ask("An approval replaces the one before it. What should the allowance be in all?")
    return kept


def _memo(words: list[Word], at: int, typed: str) -> tuple[Word, int]:
    """Quoted text, or plain words up to the next punctuation mark."""
    label = words[at - 1].text
    is_order = at > 1 and words[at - 2].text.lower() == "and" and label.lower() != "memo"  # "and message alice"
    while at < len(words) and words[at].kind in (Kind.IS, Kind.MEMO):
        at, is_order = at + 1, False
    if at < len(words) and words[at].kind == Kind.QUOTE:
        return Word(Kind.MEMO, words[at].value, label), at + 1
    end = at
    while end < len(words) and words[end].text not in _STOPS:
        word = words[end]
        is_plain = word.kind in _IN_MEMO or word.text.lower() in _ALSO_IN_MEMO or word.text.lower() in _DESCRIBES
        if word.kind == Kind.REFUSED and not is_plain:
            raise refuse(word.value, word.text)
        counts_time = word.kind == Kind.NUMBER and words[end - 1].value in ("at", "in")
        if not (is_plain or (word.kind == Kind.REFERENCE and end == at)) or counts_time or is_order:
            raise ask(f"Is {shown(word.text)} part of the memo?", "Put the memo in quotes.")
        end += 1
    if end == at:
        raise ask("What should the memo say?", "Put the memo in quotes.")
    return Word(Kind.MEMO, typed[words[at].start : words[end - 1].end], label), end


def _purpose_end(words: list[Word], start: int) -> int | None:
    """Where a phrase like "the pizza last night" ends. None unless it is plainly a thing that is paid for."""
    end = start
    is_named = False
    is_deed = start < len(words) and words[start].kind == Kind.WORD and words[start].text.lower().endswith("ing")
    while end < len(words) and end - start < 7:
        before, word, after = words[end - 1], words[end], words[min(end + 1, len(words) - 1)]
        if word.kind in _PAST_TIMES and before.text.lower() in ("last", "yesterday"):
            pass
        elif word.kind in _PAST_TIMES and after.value == "'s":
            pass  # "this month's rent"
        elif is_deed and word.kind == Kind.SELF:
            pass  # "helping me"
        elif word.kind not in _IN_PURPOSE and word.text.lower() not in _DESCRIBES:
            break
        # An unknown word after the thing itself could be anything, such as a misspelt day.
        elif (word.kind == Kind.WORD and is_named) or (word.kind == Kind.MONTH and after.kind in _DAYS_OF_MONTH):
            return None
        is_named = is_named or word.kind == Kind.PURPOSE or (word.kind == Kind.WORD and before.kind == Kind.THE)
        end += 1
    while end > start and words[end - 1].kind in (Kind.THE, Kind.A, Kind.OF):
        end -= 1
    return end if is_named or (is_deed and words[end - 1].kind != Kind.WORD) or (is_deed and end == start + 1) else None
