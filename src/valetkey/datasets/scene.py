"""The local chain, dressed as a sample's network: its tokens, its addresses and the account's holdings."""

import re
from contextlib import suppress

from valetkey.abilities.allowances import protocol_spenders
from valetkey.chains.networks import shipped_networks
from valetkey.core.addresses import evm_address, looks_like_address, parse_address
from valetkey.core.amounts import MAX_UNITS
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.text import quoted
from valetkey.core.tokens import Token
from valetkey.datasets.samples import ACCOUNT, UNLIMITED, Sample
from valetkey.devnet import scenes
from valetkey.devnet.base import MOST_UNITS
from valetkey.devnet.contracts import ZERO, Contracts, deployer_of

ADDRESS = re.compile(r"(?<![0-9A-Za-z])0x[0-9a-fA-F]{40}(?![0-9A-Za-z])")
MAX_DEPLOYED = 20
_ENS_NAME = re.compile(r"(?<![a-z0-9.-])[a-z0-9.-]{1,99}\.eth(?![a-z0-9])")
_SYMBOL = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,19}")
_DOLLARS = {"BTC": 50_000, "ETH": 2_000}
_POOL_DOLLARS = 100_000_000
_POOL_OVER_HOLDING = 1000
_A_TOKEN_FIELD = 8


def unsupported(cause: str) -> ValetkeyError:
    return ValetkeyError(Code.NOT_SUPPORTED, cause)


def public_network(chain_id: int) -> Network:
    """The local one, for an id that names no shipped EVM network."""
    networks = shipped_networks()
    return next((n for n in networks.values() if (n.chain_id, n.family) == (chain_id, "evm")), networks["local"])


class Scene:
    """Raises `ValetkeyError` for whatever the local chain cannot stand in for."""

    def __init__(self, chain: Contracts, account: str, sample: Sample) -> None:
        self.chain, self.account, self.sample = chain, account, sample
        self.state = sample.metadata.account_state
        self.public, self._local = public_network(sample.metadata.chain_id), shipped_networks()["local"]
        self.protocols = {name: roles for name, roles in self._local.protocols.items() if name in self.public.protocols}
        self.contacts = {name.lower(): address for name, address in self.state.contacts.items()}
        self.tokens: dict[str, Token] = {}
        """By symbol in lower case. The wallet knows these."""
        self.positions = self._positions()
        self._deployed = 0
        self._twins = {
            address.lower(): self.protocols[name][role]
            for name, roles in self.public.protocols.items()
            for role, address in roles.items()
            if role in self.protocols.get(name, {})
        }
        if self.state.address:
            self._twins[self.state.address.lower()] = account
        named = f"{sample.query} {sample.constraints.system.blocked_contracts}".lower()
        for token in self.public.tokens:
            if self._on_local_chain(token.symbol) or token.symbol.lower() in named or token.address.lower() in named:
                self.token(token.symbol)

    @property
    def network(self) -> Network:
        """The public network's name and symbols, on the local chain's id and contracts."""
        tokens = tuple(self.tokens.values())
        return self._local.replace(
            name=self.public.name, tokens=tokens, protocols=self.protocols, gas_budget=self.public.gas_budget
        )

    def translate(self, text: str) -> str:
        """Puts the local twin in place of the address of the account, a token or a protocol."""

        def twin(found: re.Match[str]) -> str:
            # A wrong checksum stays, for the wallet to refuse.
            with suppress(ValetkeyError):
                return self._twins.get(parse_address(found[0], "evm").lower(), found[0])
            return found[0]

        return ADDRESS.sub(twin, text)

    def token(self, name: str) -> Token:
        """By symbol or public address. One that the local chain lacks is deployed, with a pool against USDC."""
        listed = self.public.find_token(name)
        if not listed and (looks_like_address(name) or not _SYMBOL.fullmatch(name)):
            raise unsupported(f"The token {quoted(name)} is not known on {self.public.name}. Name it by a symbol.")
        symbol = listed.symbol if listed else name
        if known := self.tokens.get(symbol.lower()) or self.positions.get(symbol.lower()):
            return known
        token = self._on_local_chain(symbol) or self._deploy(symbol, listed.decimals if listed else 18)
        if listed:
            self._twins[listed.address.lower()] = token.address
        self.tokens[symbol.lower()] = token
        return token

    def holder(self, name: str) -> str:
        """The address of the account, a contact, a protocol's spender or an address."""
        word = name.lower()
        if word == ACCOUNT:
            return self.account
        if word in self.contacts or looks_like_address(name):
            return self.translate(parse_address(self.contacts.get(word, name), "evm"))
        if spender := protocol_spenders(self.network).get(protocol_of(name)):
            return spender
        if any(name in spenders for spenders in self.state.allowances.values()):
            # Some other protocol, which the wallet does not know by name.
            return deployer_of(f"spender {word}")
        raise unsupported(f"{quoted(name)} is no address, contact or protocol on {self.public.name}.")

    def name_payee(self, address: str) -> None:
        """For a label with one payee: the one ENS name in the query is theirs."""
        if len(names := set(_ENS_NAME.findall(self.sample.query.lower()))) == 1:
            self.contacts.setdefault(names.pop(), address)

    def add_tokens(self) -> None:
        for name in (*self.state.balances, *self.state.allowances):
            self.token(name)

    def furnish(self) -> None:
        """After the key is granted, which costs the account gas."""
        coin_units = 0
        for name, amount in self.state.balances.items():
            token = self.token(name)
            if token.address == ZERO:
                coin_units = token.units(amount)
            elif units := token.units(amount):
                self._give(token, units)
        for name, spenders in self.state.allowances.items():
            token = self.token(name)
            if token.address == ZERO and spenders:
                raise unsupported(f"{token.symbol} is the native coin, which has no allowances.")
            for spender, amount in spenders.items():
                units = allowance_units(token, amount)
                self.chain.send(
                    token.address, "approve(address,uint256)", self.holder(spender), units, sender=self.account
                )
        for name in self.contacts:
            if "." in name:
                scenes.register_ens_name(self.chain, name, self.holder(name))
        self.chain.rpc("anvil_setBalance", self.account, hex(coin_units))

    def _give(self, token: Token, units: int) -> None:
        if token.symbol == "stETH":
            self.chain.send(token.address, "submit(address)", ZERO, sender=self.account, value=units)
        elif token in self.positions.values():
            asset, pool = self.token(token.symbol[1:]).address, self._local.protocols["aave"]["pool"]
            self.chain.provide(asset, pool, units)
            self.chain.send(pool, "supply(address,uint256,address,uint16)", asset, units, self.account, 0)
        else:
            self.chain.mint(token.address, self.account, units)

    def _on_local_chain(self, symbol: str) -> Token | None:
        coin = self.public.fee_token.symbol
        twins = {"eth": None, "weth": None, coin.lower(): "ETH", f"w{coin.lower()}": "WETH"}
        twin = twins.get(symbol.lower(), symbol)
        token = self._local.find_token(twin) if twin else None
        return token and token.replace(symbol=symbol)

    def _positions(self) -> dict[str, Token]:
        coin, pool = self.public.fee_token.symbol, self._local.protocols["aave"]["pool"]
        found = [Token(symbol="stETH", address=self._local.protocols["lido"]["steth"], decimals=18)]
        for symbol in ("USDC", "DAI", f"W{coin}"):
            asset = self._on_local_chain(symbol)
            assert asset
            reserve = self.chain.read(pool, "getReserveData(address)", asset.address, returns="uint256[15]")
            found.append(asset.replace(symbol=f"a{symbol}", address=evm_address(reserve[_A_TOKEN_FIELD])))
        return {token.symbol.lower(): token for token in found}

    def _deploy(self, symbol: str, decimals: int) -> Token:
        if self._deployed == MAX_DEPLOYED:
            raise unsupported(f"It needs more than {MAX_DEPLOYED} tokens that the local chain lacks.")
        self._deployed += 1
        token = Token(symbol=symbol, address=scenes.deploy_token(self.chain, symbol, decimals), decimals=decimals)
        dollars, usdc = _DOLLARS.get(symbol[-3:].upper(), 1), self._local.find_token("USDC")
        assert usdc
        # A coin that is held by the billion is cheap, so that selling it all hardly moves its price.
        held = next((amount for name, amount in self.state.balances.items() if name.lower() == symbol.lower()), "0")
        depth = max(_POOL_DOLLARS // dollars * 10**decimals, _POOL_OVER_HOLDING * token.units(held))
        if depth >= MOST_UNITS:
            raise unsupported(f"A pool cannot be made for so much {symbol}.")
        scenes.create_pool(self.chain, {token.address: depth, usdc.address: _POOL_DOLLARS * 10**6})
        return token


def allowance_units(token: Token, amount: str) -> int:
    return MAX_UNITS if amount == UNLIMITED else token.units(amount)


def protocol_of(name: str) -> str:
    """ "Uniswap V3" and "uniswap_router" are uniswap."""
    return re.sub(r"(?:[\s_-]*(?:v3|router|pool))+$", "", name.strip().lower()[:80])
