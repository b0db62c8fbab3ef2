async def said(chat, text):
    return [event async for event in chat.say(text)]


async def last(chat, text):
    return (await said(chat, text))[-1]


async def runs(wallet):
    return (await wallet.activity()).runs
