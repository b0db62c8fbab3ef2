"""English words and punctuation: kind, value, and the spellings with bars between them. The longest match wins."""

from valetkey.core.times import DAY, HOUR, MINUTE
from valetkey.language.words import Kind

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL = f"{_ONES} seventeen eighteen nineteen".split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WEEKDAYS = ("monday|mon", "tuesday|tue|tues", "wednesday|wed", "thursday|thu|thur|thurs", "friday|fri")
_WEEK = (*_WEEKDAYS, "saturday|sat", "sunday|sun")
_MONTHS = (
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sep|sept october|oct "
    "november|nov december|dec"
)

ALSO_NAMES = frozenset(("max", "will", "may", "april", "june", "august", "jan", "sun", "bill"))

ENTRIES: list[tuple[str, object, str]] = [
    (Kind.VERB, "send", "send|transfer|pay|wire|remit|tip|gift|donate|forward|reimburse|refund|payment|payout|xfer|"
        "send over|send out|send off|pay out|transfer over|transfer out|wire over|shoot|shoot over|toss|slide|zap|"
        "airdrop|disburse|dispatch|deliver|ship|fire off|venmo|throw|flick|top up|fund|payments|transfers"),
    (Kind.VERB, "give", "give|hand|hand over"),
    (Kind.VERB, "swap", "swap|convert|exchange|trade|change|turn|switch|flip|rotate|swap out|trade in|conversion"),
    (Kind.VERB, "sell", "sell|dump|sell off|liquidate|offload|unload|market sell"),
    (Kind.VERB, "buy", "buy|purchase|acquire|buy me|get me|grab|grab me|pick up|market buy"),
    (Kind.VERB, "dca", "dca"),
    (Kind.VERB, "get", "get|receive"),
    (Kind.VERB, "spend", "spend|spending|spender"),
    (Kind.VERB, "approve", "approve|authorize|authorise"),
    (Kind.VERB, "allow", "allow|let|permit"),
    (Kind.VERB, "set", "set|grant"),
    (Kind.VERB, "revoke", "revoke|unapprove|deauthorize|rescind"),
    (Kind.VERB, "remove", "remove|cancel|clear|reset|delete|kill|drop|zero out|disable|take away|get rid of|wipe"),
    (Kind.VERB, "deposit", "deposit|supply|lend|lend out"),
    (Kind.VERB, "move", "move|put|add|park|place|invest|stash|stick|shift|allocate|move over"),
    (Kind.VERB, "withdraw", "withdraw|redeem|withdrawal"),
    (Kind.VERB, "take", "take|pull|take out|pull out|take back|get back|retrieve|reclaim"),
    (Kind.VERB, "stake", "stake"),
    (Kind.VERB, "unstake", "unstake|un-stake|unbond"),
    (Kind.VERB, "wrap", "wrap"),
    (Kind.VERB, "unwrap", "unwrap|un-wrap"),
    (Kind.VERB, "rebalance", "rebalance|re-balance|reallocate|reweight|rebalancing"),
    (Kind.ALLOWANCE, "approval", "approval|approvals|allowance|allowances|authorization|spending limit|spending cap|"
        "spending approval|spending allowance|spending permission|spend limit|token approval|token approvals|"
        "token allowance|token allowances|erc20 approvals|erc-20 approvals"),
    (Kind.ALLOWANCE, "access", "access|permission|permissions"),

    *((Kind.NUMBER, str(number), word) for number, word in enumerate(_SMALL)),
    *((Kind.NUMBER, str(20 + 10 * at), word) for at, word in enumerate(_TENS)),
    *((Kind.NUMBER, str(20 + 10 * at + one), f"{ten}-{_SMALL[one]}|{ten} {_SMALL[one]}")
        for at, ten in enumerate(_TENS) for one in range(1, 10)),
    (Kind.SCALE, 2, "hundred"),
    (Kind.SCALE, 3, "thousand|k"),
    (Kind.SCALE, 6, "million|mil|mln"),
    (Kind.SCALE, 9, "billion|bn"),
    (Kind.POINT, None, "point"),
    (Kind.PERCENT, 0, "%|percent|per cent|pct"),
    (Kind.PERCENT, -2, "bps|bp|bips|basis points"),
    (Kind.FRACTION, "50", "half|a half|one half|1/2|½"),
    (Kind.FRACTION, "25", "quarter|a quarter|one quarter|a fourth|1/4|¼"),
    (Kind.FRACTION, "75", "three quarters|three-quarters|3/4|¾"),
    (Kind.FRACTION, "20", "a fifth|one fifth"),
    (Kind.FRACTION, "10", "a tenth|one tenth"),
    (Kind.ALL, "all", "all|everything|entire|whole|full|every last|every single|any and all"),
    (Kind.ALL, "max", "max|maximum"),
    (Kind.REST, None, "rest|remainder"),
    (Kind.PROCEEDS, None, "it|that|proceeds|result|output|resulting|received|what i get|what i receive|what comes out|"
        "whatever i get|what you get|whatever comes out|what we get|those"),
    (Kind.COUNTER, None, "token|tokens|coin|coins|units|balance|holdings|position|funds"),
    (Kind.WORTH, None, "worth"),
    (Kind.LIMIT, None, "up to|upto|at most|no more than|not more than|under|below|less than|capped at|limited to|cap|"
        "limit|<|<=|≤|not exceeding|not above|no higher than|or less|tops"),
    (Kind.EACH, None, "each|apiece|per person|each of"),
    (Kind.EQUALLY, None, "equally|evenly|equal|equal parts|equal weights|equal weight|even"),

    (Kind.SELF, None, "me|myself|us|my wallet|my account|my address|my own wallet|our wallet|the wallet|self"),
    (Kind.HOLDER, None, "address|wallet|account|addr|wallet address|contract|router|recipient|contact|payee"),
    (Kind.RELATION, None, "friend|buddy|pal|colleague|coworker|brother|sister|roommate|contractor|vendor|landlord"),
    (Kind.CHAIN, None, "network|chain|blockchain|l2"),
    (Kind.CHAIN, "test", "testnet|test network"),
    (Kind.VENUE, None, "protocol|dex|market|lending pool|finance"),
    (Kind.VENUE, "vault", "vault"),
    (Kind.VENUE, "pool", "pool"),
    (Kind.VENUE, "staking", "staking|staking pool|staking contract"),
    (Kind.PORTFOLIO, None, "portfolio|my portfolio|my holdings|allocation|mix|ratio|target|targets|assets|weights"),

    (Kind.MARKER, "to", "to|over to|->|=>|→|>|towards|toward|out to|across to"),
    (Kind.MARKER, "into", "into|in to|onto"),
    (Kind.MARKER, "for", "for|in exchange for|in return for"),
    (Kind.MARKER, "from", "from|out of|out from|off|off of"),
    (Kind.MARKER, "with", "with|w/|using|use|paying with|pay with|paying in|paid with|paid in|paying|by selling"),
    (Kind.MARKER, "on", "on|via|through|thru|over"),
    (Kind.MARKER, "in", "in"),
    (Kind.MARKER, "as", "as"),
    (Kind.MARKER, "at", "at|@"),
    (Kind.MARKER, "between", "between|across|among"),
    (Kind.OF, "of", "of"),
    (Kind.OF, "'s", "'s"),
    (Kind.THE, "the", "the|this"),
    (Kind.THE, "my", "my|our|available|remaining|current|existing|outstanding"),
    (Kind.THE, "placed", "staked|deposited|supplied"),
    (Kind.A, None, "a|an"),
    (Kind.IS, None, "is|=|:|set to|set at|should be|to be"),
    (Kind.SLASH, None, "/"),
    (Kind.BREAK, "comma", ",|.|!|-|–|—|--|(|)"),
    (Kind.BREAK, "and", "and|&|+|plus|also|as well as|;|\n"),
    (Kind.BREAK, "then", "then|after that|afterwards|afterward|followed by|finally|lastly"),
    (Kind.OPENER, "polite", "can you|could you|would you|will you|can u|could u|can we|could we|would you mind|"
        "do you mind|mind|any chance you could|any chance you can"),
    (Kind.OPENER, "schedule", "schedule|scheduled|automatically|auto|automate"),
    (Kind.OPENER, "recurring", "recurring|standing order|repeat|repeating"),
    (Kind.OPENER, None, "i want|i wanna|wanna|i need|i'd like|id like|i would like|i'd love|i wish|i want you|"
        "i need you|i'd like you|i would like you|we need|we want|we'd like|i have to|i gotta|need|want|let's|lets|"
        "let us|let me|go ahead|go|help me|make|do a|do an|execute|initiate|perform|process|submit|create|set up|"
        "setup|arrange|issue|hey|hi|hello|yo|hey there|hi there|ok|okay|alright|so|well|good morning|good afternoon|"
        "good evening|gm|first|batch|time to|it's time to|be sure to|make sure to|make sure you|remember to|"
        "don't forget to|dont forget to|do me a favor|do me a favour|valetkey|hey wallet|hey bot|hey assistant|yes|"
        "yeah|yep|sure|great|cool|um|uh|quick|new|start|request a|i'll|proceed|feel free to|looking to"),
    (Kind.FILLER, None, "please|pls|plz|plse|kindly|thanks|thank you|thx|ty|tnx|cheers|thanks a lot|many thanks|"
        "thanks so much|thank you so much|thank you very much|thanks in advance|much appreciated|appreciate it|just|"
        "exactly|precisely|only|for me|for us|on my behalf|from my wallet|from my account|from my balance|"
        "from our wallet|in my wallet|i have|i own|i hold|that i have|i've got|back|quickly|real quick|simply|"
        "directly|straight|if you can|if you could|if you would|if you don't mind|if you please|when you can|"
        "when you get a chance|as well|too|another|in one transaction|in one tx|in a single transaction|in one go|"
        "in one batch|as a batch|in a batch|atomically|the amount of|an amount of|the sum of|amount|to earn yield|"
        "to earn interest|for yield|mate|bro|man|dude|lol|🙏|👍|🙂|😊|🚀|:)"),
    (Kind.QUESTION_MARK, None, "?"),

    (Kind.MEMO, None, "memo|note|message|comment|description|label|labeled|labelled|saying|remark"),
    (Kind.PURPOSE, None, "lunch|dinner|breakfast|brunch|coffee|rent|groceries|pizza|drinks|beer|beers|food|tickets|"
        "ticket|taxi|cab|uber|ride|utilities|hosting|salary|payroll|wages|bonus|subscription|design|work|logo|books|"
        "consulting|services|expenses|birthday|concert|hotel|trip|electricity|internet|bounty|help|movie|snacks|"
        "supplies|api credits|donation|tuition|cleaning"),
    (Kind.REFERENCE, None, "invoice|inv|order|ref|reference|po|purchase order|receipt"),
    (Kind.SLIPPAGE, None, "slippage|slip|slippage tolerance|tolerance for slippage|set slippage|keep slippage|"
        "set the slippage|keep the slippage|keeping slippage|allow slippage|limit slippage|cap slippage"),
    (Kind.DEADLINE, None, "deadline|expires|expiring|expiry|valid for|timeout"),
    (Kind.GAS, None, "gas|gas limit|gaslimit"),

    (Kind.NOW, None, "now|right now|right away|immediately|asap|straight away|at once|instantly|urgently"),
    (Kind.EVERY, 1, "every|per|once every|once per|once each"),
    (Kind.EVERY, 2, "every other|every second"),
    (Kind.RATE, (1, HOUR), "hourly|once an hour"),
    (Kind.RATE, (1, DAY), "daily|everyday|once a day|once daily|every single day"),
    (Kind.RATE, (1, 7 * DAY), "weekly|once a week"),
    (Kind.RATE, (2, 7 * DAY), "fortnightly|every fortnight"),
    (Kind.RATE, (1, "month"), "monthly|once a month"),
    (Kind.UNIT, 1, "s|sec|secs|second|seconds"),
    (Kind.UNIT, MINUTE, "m|min|mins|minute|minutes"),
    (Kind.UNIT, HOUR, "h|hr|hrs|hour|hours"),
    (Kind.UNIT, DAY, "d|day|days"),
    (Kind.UNIT, 7 * DAY, "w|wk|week|weeks"),
    (Kind.UNIT, "month", "mo|month|months"),
    *((Kind.WEEKDAY, (day,), names) for day, names in enumerate(_WEEK)),
    *((Kind.WEEKDAYS, (day,), names.split("|")[0] + "s") for day, names in enumerate(_WEEK)),
    (Kind.WEEKDAYS, (0, 1, 2, 3, 4), "weekday|weekdays|monday to friday|monday through friday|mon-fri"),
    (Kind.WEEK, "next", "next"),
    (Kind.DAY, (0, None), "today"),
    (Kind.DAY, (0, "night"), "tonight"),
    (Kind.DAY, (1, None), "tomorrow|tmrw|tmr|tomorow|tommorow"),
    (Kind.DAY, (2, None), "day after tomorrow"),
    (Kind.DAYPART, "am", "am|a.m|a.m."),
    (Kind.DAYPART, "pm", "pm|p.m|p.m.|afternoon"),
    (Kind.DAYPART, "morning", "morning"),
    (Kind.DAYPART, "night", "evening|night"),
    (Kind.CLOCK, "12:00 noon", "noon|midday|12 noon"),
    (Kind.CLOCK, "00:00 midnight", "midnight"),
    (Kind.OCLOCK, None, "o'clock|oclock"),
    *((Kind.MONTH, at + 1, names) for at, names in enumerate(_MONTHS.split())),
    (Kind.ORDINAL, 1, "the first|first day|the first day"),
    (Kind.ZONE, "UTC", "utc|gmt"),
    (Kind.ZONE, "local", "local time|my time"),
    (Kind.ZONE, "America/New_York", "et|est|edt|eastern|eastern time|new york time"),
    (Kind.ZONE, "America/Los_Angeles", "pt|pst|pdt|pacific|pacific time"),
    (Kind.ZONE, "Europe/Berlin", "cet|cest|berlin time|paris time"),
    (Kind.ZONE, "Europe/London", "london time|uk time"),
    (Kind.ZONE, "Asia/Shanghai", "beijing time|china time|shanghai time"),
    (Kind.ZONE, "Asia/Tokyo", "jst|tokyo time"),
    (Kind.ZONE, "Asia/Singapore", "sgt|singapore time"),
    (Kind.LATER, "behind", "later|from now"),
    (Kind.LATER, "ahead", "after"),
    (Kind.WITHIN, "ahead", "within"),
    (Kind.STARTING, None, "starting|beginning|starting from|as of"),
    (Kind.CRON, None, "cron"),

    (Kind.REFUSED, "negation", "not|no|never|don't|dont|doesn't|didn't|won't|wont|can't|cant|cannot|shouldn't|"
        "wouldn't|mustn't|isn't|without|stop|avoid|refuse|nobody|nothing|none|neither|nor|except|excluding|but|"
        "hold off|abort|pause|halt|skip|undo|reverse|nope|nah|forbid|block|deny|reject|disallow|prevent|❌|🚫"),
    (Kind.REFUSED, "condition", "if|unless|when|whenever|once|provided|providing|assuming|as long as|as soon as|"
        "in case|while|depending|upon|pending|subject to|otherwise|else|price|above|reaches|hits|drops|dips|rises"),
    (Kind.REFUSED, "question", "what|whats|how|why|who|whom|where|which|should|shall|can i|could i|may i|do i|did|"
        "does|am i|are|was|were|will|would|could|can|is it|whether|wonder|wondering|maybe|perhaps|might|possibly|"
        "probably|suppose|imagine|pretend|hypothetically|simulate|preview|quote|estimate|dry run|dry-run|thinking|"
        "considering|example|explain|check|show"),
    (Kind.REFUSED, "correction", "actually|wait|instead|rather|sorry|oops|i mean|i meant|scratch that|never mind|"
        "nevermind|nvm|make that|make it|correction|jk|kidding|joking|forget|ignore|cancel that|cancel it|err|*"),
    (Kind.REFUSED, "choice", "or|either|and/or|whichever"),
    (Kind.REFUSED, "vague", "about|around|roughly|approximately|approx|~|≈|nearly|almost|a few|few|several|a bit|"
        "a little|a couple|couple|most|a lot|lots|ish|or so|at least|more|more than|less|minimum|double|triple|third|"
        "thirds|usual|same|minus|keep|leave|leaving|keeping|save|dozen|something|anything|any|extra|grand"),
    (Kind.OTHER, "some", "some|enough"),
    (Kind.REFUSED, "fiat", "$|€|£|¥|₹|₩|usd|dollar|dollars|buck|bucks|cent|cents|eur|euro|euros|gbp|pound|pounds|quid|"
        "yen|jpy|cny|rmb|yuan|chf|cad|aud|inr|rupees|hkd|sgd"),
    (Kind.REFUSED, "unit", "wei|gwei|finney|szabo|sats|satoshi|satoshis|shares|stables|stablecoins|u"),
    (Kind.REFUSED, "past", "sent|paid|swapped|bought|sold|transferred|withdrew|gave|already|yesterday|ago|last|said|"
        "says|told|asked|asks|wants|owes|owed|had|earlier"),
    (Kind.REFUSED, "person", "him|her|them|he|she|they|his|their|someone|somebody|anyone|anybody|everyone|everybody|"
        "you|yourself|your|whoever|all contacts|people|others"),
    (Kind.REFUSED, "time", "soon|sometime|eventually|someday|by|before|biweekly|bi-weekly|bimonthly|weekend|weekends|"
        "regularly|periodically|occasionally|yearly|annually|quarterly|year|years"),
    (Kind.REFUSED, "repeat", "twice|thrice|times|again|until|till|til|x|x2|x3|×|repeatedly"),
    (Kind.REFUSED, "network", "solana|bsc|avalanche|tron|zksync|linea|scroll|goerli|holesky|fantom|gnosis|blast|"
        "bnb chain|arbitrum nova|polygon zkevm|trc20|bep20"),
    (Kind.REFUSED, "split", "split|divide|share|distribute|total|in total|altogether"),
    (Kind.REFUSED, "fee", "fee|fees|tax|taxes|vat|interest|discount|including|deduct|commission"),
    (Kind.REFUSED, "unlimited", "unlimited|infinite|infinity|limitless|uncapped|no limit|any amount|maxuint256|∞"),
    (Kind.REFUSED, "unsupported", "bridge|borrow|repay|mint|burn|sign|claim|harvest|short|long|leverage|nft|nfts|"
        "liquidity|vote|delegate|deploy|request|charge|collect|bill|remind|key|keys|lock|restake|hold|reserve"),
    (Kind.OTHER, None, "i|we|do|be|out|up|down|there|here|both|other|money|cash|crypto|sending|fast|slowly|test|"
        "privately|anonymously|secretly|safely|gradually|manually|fake|these|next time|home|away|stuff"),
]  # fmt: skip
