"""Chat with no model."""

from decimal import Decimal

import pytest

from tests.agent.talking import last, runs, said
from valetkey.agent import history
from valetkey.agent.chat import Chat
from valetkey.agent.events import UserMessage


@pytest.mark.parametrize(
    "messages",
    [
        ["send 2 USDC to alice"],
        ["把2 USDC转给alice"],
        ["send 2 USDC", "alice"],
        ["send USDC to alice", "2"],
        ["转2 USDC", "alice"],
    ],
)
async def test_nothing_is_signed_before_the_card_is_confirmed(chat, wallet, chain, messages):
    for message in messages:
        card = await last(chat, message)
    assert card.preview.summary == f"Send 2 USDC to alice ({chain.alice})"
    assert await runs(wallet) == ()
    outcome = await chat.confirm(card.card_id)
    assert (outcome.run.status, outcome.run.moved) == ("done", (f"2 USDC to {chain.alice}",))
    assert (await chat.confirm(card.card_id)).error["code"] == "STALE_PLAN"
    assert [run.plan.plan_id for run in await runs(wallet)] == [card.card_id]


async def test_exactly_the_plan_on_the_card_is_executed(chat, chain):
    card = await last(chat, "send 1% of my USDC to bob")
    chain.owner.fund("500 USDC")
    before = Decimal(chain.balance("bob"))
    await chat.confirm(card.card_id)
    assert Decimal(chain.balance("bob")) - before == Decimal(card.preview.leaves[0].amount)


async def test_a_card_ends_with_a_no_or_the_next_message(chat, wallet):
    declined = await last(chat, "send 1 USDC to bob")
    await chat.decline(declined.card_id)
    assert (await chat.confirm(declined.card_id)).type == "error"
    passed_over = await last(chat, "send 1 USDC to bob")
    assert (await last(chat, "yes")).type == "error"
    assert (await chat.confirm(passed_over.card_id)).type == "error"
    assert await runs(wallet) == ()


async def test_a_denial_can_be_put_to_the_owner(chat, wallet):
    card = await last(chat, "send 200 USDC to alice")
    assert (card.action, card.preview.refusal["code"]) == ("ask_owner", "POLICY_DENIED")
    assert await runs(wallet) == ()
    outcome = await chat.confirm(card.card_id)
    assert (outcome.run.status, outcome.run.tx_hash) == ("waiting_for_owner", None)


async def test_a_schedule_is_made_only_once_confirmed(chat, wallet):
    card = await last(chat, "send 2 USDC to alice every friday at 9am")
    assert len(await wallet.schedules()) == 0
    assert (await chat.confirm(card.card_id)).run.status == "done"
    assert len(await wallet.schedules()) == 1


async def test_a_paid_invoice_gets_no_second_card(chat, wallet):
    await chat.confirm((await last(chat, "pay bob 1 USDC for invoice 71")).card_id)
    again = await last(chat, "pay bob 1 USDC for invoice 71")
    assert (again.type, again.run.repeat, len(await runs(wallet))) == ("outcome", True, 1)


async def test_questions_are_answered_in_english_and_chinese(chat, wallet, chain):
    await wallet.execute("send 3 USDC to bob")
    held = f"{chain.balance(chain.account)} USDC"
    expected = {
        held: [
            "balance",
            "What's my balance?",
            "how much usdc do I have",
            "how much USDC is there",
            "余额",
            "我还有多少USDC？",
            "查一下餘額",
        ],
        "97 USDC is left of 100 USDC": [
            "limits",
            "how much can I still spend today?",
            "when does my key expire",
            "what's left?",
        ],
        "还剩 97 USDC": ["我的额度", "我今天还能花多少？"],
        "done  Send 3 USDC to bob": ["activity", "show my last 5 payments", "did I pay bob?"],
        "已完成  Send 3 USDC to bob": ["最近的交易记录", "我转了多少"],
        "send 2 USDC to alice": ["help", "what is a blockchain?"],
    }
    for answer, questions in expected.items():
        for question in questions:
            (reply,) = await said(chat, question)
            assert answer in getattr(reply, "text", ""), question


@pytest.mark.parametrize(
    "text", ["send my balance to bob", "don't send 2 USDC to bob", "send 2 USDC to dave", "", "嗯"]
)
async def test_an_unclear_request_gets_a_question(chat, text):
    assert (await last(chat, text)).error["code"] in ("AMBIGUOUS_INTENT", "INVALID_INTENT", "INVALID_INPUT")


@pytest.mark.parametrize("text", ["Revoke all keys", "撤销所有密钥"])
async def test_revoking_all_is_only_proposed(chat, wallet, text):
    assert (await last(chat, text)).proposal.command == "valetkey key revoke --all"
    assert (await wallet.keys()).keys[0].status == "active"


async def test_history_is_kept_for_each_key_and_is_bounded(chat, wallet, as_key, monkeypatch):
    await said(chat, "balance")
    reopened, other = Chat(wallet), Chat(as_key())
    assert [entry.event.type for entry in reopened.history.entries()] == ["user", "text"]
    assert other.history.entries() == []
    monkeypatch.setattr(history, "MAX_ENTRIES", 3)
    for number in range(5):
        await other.history.add(UserMessage(text=str(number)))
    assert [entry.event.text for entry in other.history.entries()] == ["2", "3", "4"]
    await other.history.clear()
    assert (len(other.history.entries()), len(chat.history.entries())) == (0, 2)
