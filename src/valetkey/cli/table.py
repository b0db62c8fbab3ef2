"""Every command, as `valetkey --help` lists it. Only the one that is used gets imported.

An entry is a place under `valetkey.cli.commands` and a summary. The place holds a function, or a `Typer` for a group.
"""

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Start": {
        "demo": ("demo:demo", "See it all work, on a throwaway local chain."),
        "init": ("account:init", "Create or restore a wallet, or add a network to it."),
        "join": ("account:join", "Make a home for an agent, with no owner key in it."),
        "devnet": ("devnet:app", "Run a local chain with test money."),
    },
    "Pay": {
        "run": ("run:run", 'Preview and carry out a request, like "send 2 USDC to alice".'),
        "pay": ("pay:pay", "Pay the rows of a CSV file, each once."),
        "ability": ("ability:app", "Use an ability by its name and parameters."),
        "schedule": ("schedule:app", "List, pause, resume and cancel schedules."),
        "chat": ("chat:chat", "Talk to the wallet, with or without a model."),
        "parse": ("parse:parse", "Show how a request is read. Needs no wallet."),
    },
    "Watch": {
        "balance": ("account:balance", "Show what the account holds."),
        "allowance": ("allowance:app", "List who may take tokens from the account."),
        "activity": ("activity:activity", "List runs, newest first."),
        "show": ("activity:show", "Show one run."),
        "export": ("export:export", "Write out every movement, or the audit logs."),
        "notify": ("notify:app", "Choose where alerts go: a webhook, Slack, Telegram, ntfy, mail."),
        "cancel": ("activity:cancel", "Try to stop a run that is sent and not yet mined."),
    },
    "Control": {
        "key": ("key:app", "Grant, change and revoke session keys."),
        "policy": ("policy:app", "List the rules that a key can be put under."),
        "approve": ("activity:approve", "Pay a denied run, once, as the owner."),
        "reject": ("activity:reject", "Turn down a run that waits for the owner."),
        "denylist": ("denylist:app", "Bar addresses for all session keys."),
        "close": ("account:close", "Revoke all keys and move everything out."),
    },
    "Set up": {
        "contact": ("contact:app", "Name the addresses that you pay."),
        "token": ("token:app", "List and add tokens."),
        "network": ("network:app", "List, choose and add networks."),
        "config": ("config:app", "Read and change settings."),
        "doctor": ("care:doctor", "Look for faults, and say what to do about each."),
        "backup": ("care:backup", "Write this home to one encrypted file."),
        "restore": ("care:restore", "Bring a backup into this home."),
    },
    "Measure": {
        "dataset": ("dataset:app", "Check, count and cut files of labelled requests."),
        "eval": ("dataset:evaluate", "Score the parser or a model on a throwaway local chain."),
    },
    "Serve": {
        "serve": ("serve:serve", "Serve the HTTP API, and run the worker."),
        "passkey": ("passkey:app", "Pair a phone with the app, and list or remove passkeys."),
        "access": ("access:app", "Create and revoke bearer tokens for the HTTP API."),
        "mcp": ("mcp:mcp", "Serve one key's tools to an MCP client, over stdio."),
        "worker": ("schedule:worker", "Run schedules, and keep open runs moving."),
        "database": ("database:app", "Share the journal with other machines, through PostgreSQL."),
    },
}
