"""Words whose meaning depends on their neighbours. Each gets its second meaning only in one safe setting."""

from collections.abc import Callable
from typing import NamedTuple

from valetkey.language.vocabulary import STAKING_PROTOCOLS
from valetkey.language.words import END, Kind, Word

_PRONOUNS = frozenset(("it", "that", "to", "over to", "him", "her", "them"))
_SOFT = (Kind.BREAK, Kind.FILLER, Kind.OPENER, Kind.QUESTION_MARK, Kind.NOW)
_EXITS = ("withdraw", "unstake", "take")
_WISHES = ("like", "want", "need")
_ENDS = (Kind.BREAK, Kind.END)
_BOUNDS = (Kind.SLIPPAGE, Kind.DEADLINE, Kind.GAS)
_BEFORE_A_BOUND = (Kind.MARKER, Kind.LIMIT, Kind.ALL, Kind.A, Kind.THE, Kind.NUMBER, Kind.PERCENT, Kind.FILLER)


def without_idioms(words: list[Word]) -> list[Word]:
    kinds = {word.kind for word in words}
    if Kind.DEBT in kinds:
        words = _debt_as_payment(words)
    if Kind.BREAK in kinds:
        words = _without_list_numbers(words)
    kept: list[Word] = []
    verbs: set[str] = set()
    for at, word in enumerate(words):
        if rule := _RULES.get(word.text.lower()) if word.kind != Kind.NAME else None:
            ahead = words[at + 1 : at + 7] or [END]
            word.kind, word.value = rule(Setting(kept, ahead, verbs)) or (word.kind, word.value)
        if word.kind == Kind.VERB:
            verbs.add(word.value)
        kept.append(word)
    return kept


class Setting(NamedTuple):
    earlier: list[Word]
    ahead: list[Word]
    verbs: set[str]
    """Those that came earlier in the request."""

    @property
    def before(self) -> Word:
        return self.earlier[-1] if self.earlier else END


Meaning = tuple[str, object] | None
_NOTHING = (Kind.FILLER, None)


def _some(at: Setting) -> Meaning:
    """ "buy some ETH with 50 USDC" has its amount elsewhere, and "send some ETH" is then asked for one."""
    is_counted = at.before.kind in (Kind.NUMBER, Kind.COUNTER)
    return (Kind.THE, "my") if at.ahead[0].kind == Kind.ASSET and not is_counted else None


def _but(at: Setting) -> Meaning:
    """ "but keep slippage under 1%"."""
    subject = next((word.kind for word in at.ahead if word.kind not in _BEFORE_A_BOUND), None)
    return _NOTHING if subject in _BOUNDS else None


def _every(at: Setting) -> Meaning:
    """ "revoke any approvals"."""
    is_allowance = Kind.ALLOWANCE in (word.kind for word in at.ahead[:2])
    return (Kind.ALL, "all") if is_allowance and not at.verbs.isdisjoint(("revoke", "remove")) else None


def _holding(at: Setting) -> Meaning:
    """ "withdraw my USDC deposit"."""
    is_noun = at.before.kind in (Kind.ASSET, Kind.PROTOCOL, Kind.ALL, Kind.THE, Kind.OF)
    return (Kind.COUNTER, None) if is_noun and not at.verbs.isdisjoint(_EXITS) else None


def _stake(at: Setting) -> Meaning:
    return (Kind.THE, "staked") if _holding(at) else None


def _gift(at: Setting) -> Meaning:
    """ "as a tip"."""
    return (Kind.PURPOSE, None) if at.verbs and at.before.kind in (Kind.A, Kind.THE) else None


def _owed(at: Setting) -> Meaning:
    """ "send the 5 USDC I owe to bob"."""
    return _NOTHING if at.verbs == {"send"} and at.before.kind == Kind.ASSET else None


def _wished(verb: str) -> Callable[[Setting], Meaning]:
    """ "I'd like 5 USDC sent to bob"."""

    def rule(at: Setting) -> Meaning:
        kinds = [word.kind for word in at.earlier[-3:]]
        is_wish = kinds == [Kind.OPENER, Kind.NUMBER, Kind.ASSET] and at.earlier[-3].text.lower().endswith(_WISHES)
        return (Kind.VERB, verb) if is_wish and not at.verbs else None

    return rule


def _to_my(at: Setting) -> Meaning:
    """给我 is "for me", except in 给我朋友."""
    return (Kind.MARKER, "give") if at.ahead[0].kind in (Kind.RELATION, Kind.WORD, Kind.OF) else None


def _write(at: Setting) -> Meaning:
    """'put "rent" in the memo'."""
    label = next((place for place, word in enumerate(at.ahead[:4]) if word.kind == Kind.MEMO), 0)
    if label < 2 or at.ahead[0].kind != Kind.QUOTE or at.ahead[1].value not in ("in", "as"):
        return None
    for word in at.ahead[1 : label + 1]:
        word.kind = Kind.FILLER
    return Kind.MEMO, None


def _save(at: Setting) -> Meaning:
    has_venue = any(word.kind in (Kind.PROTOCOL, Kind.VENUE) for word in at.ahead)
    return (Kind.VERB, "move") if has_venue and not at.verbs else None


def _may(at: Setting) -> Meaning:
    """ "授权uniswap可以使用"."""
    return _NOTHING if at.verbs in ({"approve"}, {"allow"}) and at.ahead[0].value in ("with", "spend") else None


def _greeting(at: Setting) -> Meaning:
    return _NOTHING if at.before is END and at.ahead[0].text in ("!", ",", ".") else None


def _command(at: Setting) -> Meaning:
    """ "/send"."""
    return _NOTHING if at.before is END and at.ahead[0].kind == Kind.VERB else None


def _ape(at: Setting) -> Meaning:
    return (Kind.VERB, "swap") if not at.verbs and at.ahead[0].kind in (Kind.NUMBER, Kind.ALL, Kind.FRACTION) else None


def _drop(at: Setting) -> Meaning:
    return (Kind.VERB, "move") if at.ahead[0].kind == Kind.NUMBER else None


def _done(at: Setting) -> Meaning:
    """In 卖了换成USDC, 了 joins two verbs and is no past tense."""
    return _NOTHING if at.before.value == "sell" and at.ahead[0].value in ("swap", "buy") else None


def _kept_in(at: Setting) -> Meaning:
    """In 存在aave的USDC and 质押在lido的ETH, the verb only says where the funds are."""
    if [word.kind for word in at.ahead[:2]] == [Kind.MARKER, Kind.PROTOCOL] and Kind.OF in (
        w.kind for w in at.ahead[2:4]
    ):
        return Kind.THE, "staked" if at.ahead[1].value in STAKING_PROTOCOLS else "deposited"
    return None


def _paying(at: Setting) -> Meaning:
    """ "买1个ETH，用USDC支付"."""
    return _NOTHING if at.verbs == {"buy"} and at.before.kind == Kind.ASSET and at.ahead[0].kind in _ENDS else None


_RULES: dict[str, Callable[[Setting], Meaning]] = {
    spelling: rule
    for rule, spellings in (
        (_some, "some|enough|more|as much|一些|些|点"),
        (
            _but,
            "but|但|但是|keep|keeping|make sure|ensure|allow|allowing|accept|accepting|tolerate|tolerating|set|允许",
        ),
        (_every, "every|any|each"),
        (_holding, "deposit|deposits|supply|存款"),
        (_stake, "stake"),
        (_gift, "tip|gift|refund|reward"),
        (_greeting, "morning|afternoon|evening"),
        (_command, "/"),
        (_ape, "ape"),
        (_drop, "drop"),
        (_owed, "i owe|we owe"),
        (_wished("send"), "sent|transferred|paid"),
        (_wished("swap"), "swapped|converted"),
        (_wished("deposit"), "deposited"),
        (_wished("stake"), "staked"),
        (_to_my, "给我|給我"),
        (_write, "put|add|write|include|with"),
        (_save, "save"),
        (_may, "可以|能"),
        (_done, "了"),
        (_kept_in, "存|放|存放|质押"),
        (_paying, "支付|付款|付"),
    )
    for spelling in spellings.split("|")
}


def _debt_as_payment(words: list[Word]) -> list[Word]:
    """ "I owe bob 5 USDC, pay him" and "bob needs 5 USDC, send it to him" are "send bob 5 USDC"."""
    if any(word.kind == Kind.DEBT and word.value == "gets" for word in words):
        return _gets_as_payment(words)
    debt = next(at for at, word in enumerate(words) if word.kind == Kind.DEBT)
    verb = next((at for at, word in enumerate(words) if word.kind == Kind.VERB), 0)
    if verb < debt or words[verb].value != "send":
        return words
    tail = [word for word in words[verb + 1 :] if word.text.lower() not in _PRONOUNS]
    facts = words[debt + 1 : verb]
    if any(word.kind not in _SOFT for word in tail) or not facts or facts[-1].kind not in _SOFT:
        return words
    start = debt - 1 if words[debt].value == "after payee" and debt else debt
    return [*words[:start], words[verb], *words[start:debt], *facts, *tail]


def _gets_as_payment(words: list[Word]) -> list[Word]:
    """ "bob gets 5 USDC"."""
    words = list(words)
    for at, word in enumerate(words[1:], 1):
        if (
            word.kind == Kind.DEBT
            and word.value == "gets"
            and words[at - 1].kind in (Kind.WORD, Kind.NAME, Kind.ADDRESS)
        ):
            words[at - 1 : at + 1] = [Word(Kind.VERB, "send", word.text), words[at - 1]]
    return words


def _without_list_numbers(words: list[Word]) -> list[Word]:
    """The "1." and "2)" that begin lines, if they count up from one."""
    numbers = [
        at
        for at, word in enumerate(words[:-2])
        if word.kind == Kind.NUMBER
        and (at == 0 or words[at - 1].text == "\n")
        and words[at + 1].text in (".", ")", "、")
        and words[at + 1].start == word.end
    ]
    if len(numbers) < 2 or any(words[at].value != str(count) for count, at in enumerate(numbers, 1)):
        return words
    dropped = set(numbers)
    return [word for at, word in enumerate(words) if at not in dropped]
