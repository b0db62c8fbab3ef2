"""The life of a key that may only use `native-send`: grant, precheck, send, be refused by the counter, reset.

valetkey init --network local
python examples/native_send.py
"""

from getpass import getpass

from valetkey import Code, ValetkeyError, Wallet

KEY = "native-example"


def main() -> None:
    with Wallet.open(owner=True, passphrase=lambda: getpass("Owner's passphrase: ")) as owner:
        coin = owner.tokens()[0].symbol
        key = owner.grant(
            KEY,
            caps=[f"0.00001 {coin}/24h"],
            abilities=["native-send"],
            policies={"send-counter-limit": {"max_sends": 2, "window": "1h"}},
            expires="1h",
        )
        print("Granted.", *key.limits)
        try:
            use_the_key(owner)
        finally:
            owner.revoke(KEY)


def use_the_key(owner: Wallet) -> None:
    request = {"to": owner.address(), "amount": "0.000001"}
    with Wallet.open(key=KEY) as agent:
        send = agent.ability("native-send")
        check = send.precheck(request)
        if check.error:
            raise SystemExit(f"The precheck failed: {check.error['message']}")
        print("The precheck passed.")

        for _ in range(2):
            run = send.execute(request)
            print(f"Done: {run.summary}, in {run.tx_hash}")
        try:
            send.execute(request)
        except ValetkeyError as error:
            if error.code is not Code.POLICY_DENIED:
                raise
            print(f"Refused by {error.details['limit']}: {error.message}")

        owner.reset(KEY)
        print("The owner has reset the counter.")
        run = send.execute(request)
        print(f"Done: {run.summary}, in {run.tx_hash}")


if __name__ == "__main__":
    main()
