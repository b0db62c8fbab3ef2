from tests.cli.binary import valetkey


def test_the_demo_pays_once_and_the_chain_refuses_the_rest():
    story = valetkey("demo", "--network", "local-starknet", "--json").data
    assert (story["paid"]["state"], story["alice_balance"]) == ("DONE", "2")
    reverted = story["reverted"]
    assert (reverted["error"]["limit"], reverted["block"]) == ("cap", story["paid"]["block"] + 1)
    assert story["adjusted"]["caps"][0]["left"] == "498"
    assert story["refused_after_revoking"]["error"]["limit"] == "key"
