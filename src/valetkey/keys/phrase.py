"""The recovery phrase, and the owner key that comes from it."""

from valetkey.core.errors import Code, ValetkeyError

PATH = "m/44'/60'/0'/0/0"
"""The first account of any Ethereum wallet, so that the phrase gets the funds out without Valetkey."""
_WORD_COUNTS = (12, 15, 18, 21, 24)


def new_phrase() -> str:
    from eth_account.hdaccount import generate_mnemonic
    from eth_account.types import Language

    return generate_mnemonic(12, Language.ENGLISH)


def owner_secret(phrase: str) -> bytes:
    from eth_account.hdaccount import key_from_seed
    from eth_account.hdaccount.mnemonic import Mnemonic
    from eth_account.types import Language

    # People copy the words as they were shown: numbered, in rows, sometimes with commas.
    words = "".join(char if char.isalpha() else " " for char in phrase.lower()).split()
    english = Mnemonic(Language.ENGLISH)
    # No message repeats a word of the phrase.
    if len(words) not in _WORD_COUNTS:
        raise ValetkeyError(Code.INVALID_INPUT, f"A recovery phrase has 12 words, and this one has {len(words)}.")
    if unknown := [place for place, word in enumerate(words, 1) if word not in english.wordlist]:
        raise ValetkeyError(Code.INVALID_INPUT, f"Word {unknown[0]} of the recovery phrase is misspelt.")
    if not english.is_mnemonic_valid(" ".join(words)):
        raise ValetkeyError(Code.INVALID_INPUT, "The recovery phrase's checksum is wrong: check the words' order.")
    return key_from_seed(Mnemonic.to_seed(" ".join(words)), PATH)
