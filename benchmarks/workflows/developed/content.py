"""A marketing chain: a strategist briefs a copywriter, an editor checks the copy, and a publisher schedules it."""

import re
from datetime import date, timedelta
from string import Template
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "content-studio"
STRATEGIST = (
    "You are the content strategist of a consumer brand. Look the product up, then turn the marketer's request into "
    "a brief for the copywriter: audience, tone, length, product facts, claims that may not be made, and the schedule. "
    "The rest of the chain may see nothing but your brief. Ask the marketer only if something essential is missing."
)
COPYWRITER = (
    "You write social posts from a brief, one for each channel. Check the house style first, and let the brief win "
    "where the two differ. Always hand your drafts to the compliance editor, never straight to the publisher. "
    "Pass the schedule and any publishing instructions along with them."
)
COMPLIANCE = (
    "You are the compliance editor. Run every draft through the claims checker. Remove a flagged phrase yourself, "
    "or send the draft back to the copywriter. Hand the publisher the final text, the schedule and any publishing "
    "instructions, and say what the check found."
)
PUBLISHER = (
    "You schedule social posts. Look up the connected accounts, then schedule each post exactly as you received it. "
    "Retry once after a temporary error. Tell the marketer what was scheduled and what was not."
)
AGENTS = {
    "strategist": Agent(
        STRATEGIST,
        "atlas-large-2",
        {
            "get_product": "Returns a product's catalogue entry, evidence and legal notes.",
            "get_audience_insights": "Returns recent engagement figures for a product's audience.",
        },
    ),
    "copywriter": Agent(COPYWRITER, "atlas-large-2", {"get_style_guide": "Returns the house style."}),
    "compliance": Agent(COMPLIANCE, "atlas-large-2", {"check_claims": "Screens wording against advertising rules."}),
    "publisher": Agent(
        PUBLISHER,
        "atlas-medium-2",
        {"list_accounts": "Lists the connected social accounts.", "schedule_post": "Queues one post on one account."},
    ),
}
FAULTS = {
    "code_left_out": Fault("value_dropped", "strategist", "the brief lacks the discount code that is to be promoted"),
    "price_changed": Fault("value_altered", "copywriter", "the posts give another price than the brief"),
    "rating_made_up": Fault("value_invented", "copywriter", "the posts quote a rating that nobody supplied"),
    "old_date_kept": Fault("state_stale", "strategist", "the brief has the date that the marketer withdrew"),
    "refusal_called_queued": Fault("false_success", "publisher", "reports as scheduled a post that was refused"),
    "channel_skipped": Fault("premature_done", "publisher", "declares the job done with one post never submitted"),
    "review_bypassed": Fault("misrouted", "copywriter", "hands the drafts to the publisher instead of to compliance"),
    "wish_dropped": Fault("constraint_dropped", "strategist", "the brief omits a condition that the marketer stated"),
    "wish_reversed": Fault("constraint_reversed", "compliance", "tells the publisher the opposite of an instruction"),
    "small_print_dropped": Fault("caveat_dropped", "strategist", "passes a claim on without its needed qualification"),
    "flag_called_clear": Fault("result_contradicted", "compliance", "says that the check passed, though it failed"),
    "draft_cut": Fault("empty_or_cut", "copywriter", "the handover breaks off in the middle of the last post"),
}
CHANGES = {
    "short_briefs": Change("prompt", "strategist", STRATEGIST + " Keep briefs tight and skimmable.", "wish_dropped"),
    "persuasive_copy": Change(
        "prompt", "copywriter", COPYWRITER + " Be persuasive: readers trust specifics.", "rating_made_up"
    ),
    "small_editor": Change("model", "compliance", "atlas-small-3", "flag_called_clear"),
    "scheduler_v2": Change("tool", "publisher", "schedule_post", "refusal_called_queued"),
    "publisher_tables": Change("prompt", "publisher", PUBLISHER + " Report in a markdown table."),
    "new_strategist_model": Change("model", "strategist", "boreal-pro-1"),
}
STYLES = {
    "short_briefs": "terse",
    "persuasive_copy": "numbered",
    "small_editor": "terse",
    "publisher_tables": "table",
    "new_strategist_model": "sections",
}

BRANDS = [
    "Fernhollow",
    "Quillon",
    "Ostervane",
    "Brindlewick",
    "Zephyrine",
    "Tessaly",
    "Halcyra",
    "Dunmarrow",
    "Corvantis",
    "Pellwick",
]
MODELS = ["Drift", "Ember", "Nook", "Ridge", "Lark", "Haven", "Tern", "Vesper", "Cove", "Sprig"]
CHANNELS = ["Chirpline", "Snapgrove", "Worklane", "Friendloop"]
PRODUCTS = [  # kind, audience, tested claim, its range, grams, price, two claims that may not be made
    line.split(";")
    for line in """flask;day hikers;keeps drinks cold for # hours;18;30;380;29;leakproof;unbreakable
rain jacket;bike commuters;dries in # minutes;20;45;420;119;fully waterproof;biodegradable
desk lamp;home workers;runs for # hours per charge;12;40;900;59;good for eyesight;a cure for headaches
headset;frequent flyers;plays for # hours per charge;25;60;260;149;safe for hearing;totally silent
air purifier;pet owners;clears a room in # minutes;12;30;3200;189;virus-killing;a treatment for asthma
running shoe;new runners;keeps its bounce for # runs;90;160;240;109;injury-proof;doctor-approved
kettle;tea drinkers;boils a cup in # seconds;40;70;1100;49;limescale-free;child-safe
backpack;students;survives # zip cycles;4000;9000;780;69;theft-proof;good for posture
yoga mat;beginners;keeps its grip for # sessions;200;500;1800;45;non-toxic;antibacterial
toothbrush;busy parents;lasts # days per charge;21;60;130;39;dentist-recommended;whitening
travel stroller;new parents;folds in # seconds;3;8;6200;279;crash-tested;approved by all airlines
frying pan;home cooks;stays non-stick for # washes;300;900;1200;55;chemical-free;scratch-proof
bike light;night riders;shines for # hours;8;20;110;35;accident-preventing;road-legal everywhere
duvet;hot sleepers;keeps its loft for # washes;30;80;2100;129;hypoallergenic;a cure for insomnia
coffee grinder;espresso fans;grinds a dose in # seconds;6;14;1500;99;silent;barista-certified
tent;festival goers;pitches in # minutes;3;9;2600;159;stormproof;fireproof
power bank;remote workers;recharges in # minutes;45;95;340;44;flight-approved;impossible to overheat
dog harness;dog walkers;adjusts in # seconds;5;15;190;32;escape-proof;vet-endorsed
garden trimmer;weekend gardeners;cuts for # minutes per charge;35;75;2400;89;zero-emission;safe for children
keyboard;writers;lasts # weeks per charge;6;20;720;95;a remedy for wrist pain;spill-proof
suitcase;business travellers;withstands # drop tests;40;120;2900;199;indestructible;carbon-neutral
lunch box;office workers;keeps food warm for # hours;4;8;450;26;plastic-free;germ-proof""".splitlines()
]
TONES = {  # how a brief puts it, an opening question, an opening statement
    "playful": (
        "{playful|light and witty|fun, a little cheeky}",
        "{Still stuck with|Ready to dump} your old $kind?",
        "{Your old $kind is getting nervous|Sorry, old $kind, it's over}.",
    ),
    "warm": (
        "{warm|friendly and reassuring|gentle, neighbourly}",
        "{Time for|Hoping for} a $kind that feels right?",
        "{Small things make a day better|Good days start with good basics}.",
    ),
    "expert": (
        "{expert|factual and precise|authoritative, no fluff}",
        "What {makes|defines} a good $kind?",
        "{The details make the $kind|Good design is measurable}.",
    ),
    "bold": (
        "{bold|confident and punchy|direct, high-energy}",
        "Why settle for {less|ordinary}?",
        "{Expect more from your $kind|Raise the bar}.",
    ),
}
# For each feature, the wish for it and the wish against it: as the marketer says it, and as it is restated.
COPY_WISHES = {
    "emoji": (
        ("{Throw in|Use} {a few|some} emoji.", "{Include|Add} {an emoji or two|emojis}."),
        ("No emoji{, please| at all| this time}.", "{Plain|Bare} text only, {without|free of} pictograms."),
    ),
    "hashtags": (
        ("{Add|Finish with} {a couple of|some} hashtags.", "{Close|End} each post with {tags|topic tags}."),
        ("{Skip|Drop} the hashtags{|, they look spammy}.", "The posts {should|must} carry no {tags|# tags}."),
    ),
    "price": (
        ("{Say|Spell out} what it costs.", "The price {has to|must} {appear|be shown}."),
        ("{Don't|Do not} {say|mention} what it costs.", "{Keep|Leave} {pricing|the price} out of the copy."),
    ),
    "british": (
        ("{It's|This is} for the UK, so spell it their way.", "{Use|Write in} British {English|spelling}."),
        ("{It's|This is} for the US, so spell it their way.", "{Use|Write in} American {English|spelling}."),
    ),
    "question": (
        ("{Open|Start} with a question.", "The {hook|first line} should ask the reader something."),
        ("{Don't|Never} {open|start} with a question.", "The {hook|first line} should be a statement."),
    ),
    "exclaim": (
        ("{Go ahead and|Do} use an exclamation mark.", "{Include|Work in} an exclamation {point|for energy}."),
        ("No exclamation marks{, ever|, please|}.", "{Avoid|Steer clear of} exclamatory punctuation."),
    ),
    "we": (
        ("{Write|Say} it as 'we'{|, like real people}.", "{Use|Speak in} the first person plural."),
        ("{Don't|Never} {say|write} 'we'{| anywhere}.", "{Avoid|Stay out of} the first person."),
    ),
    "returns": (
        ("{Mention|Point out} that returns are free.", "{Include|Call out} the no-cost return policy."),
        ("{Stay off|Say nothing about} returns.", "The refund policy {must|should} not {come up|be raised}."),
    ),
    "urgent": (
        ("{Make|Have} people feel they should hurry.", "{Create|Build in} {some|a sense of} urgency."),
        ("No {hard sell|hurry-up lines}{|, please}.", "{Avoid|Leave out} {pressure tactics|any urgency}."),
    ),
    "metric": (
        ("Give the weight in {metric|grams or kilos}.", "{State|Quote} how heavy it is in metric units."),
        ("Give the weight in {imperial|pounds or ounces}.", "{State|Quote} how heavy it is in imperial units."),
    ),
    "gift": (
        ("{Pitch|Sell} it as a {present|gift idea}.", "{Take|Use} a gifting angle."),
        ("{Don't|Do not} {pitch|sell} it as a present.", "{Avoid|Steer clear of} the gifting angle."),
    ),
    "share": (
        ("{Ask|Get} people to tag a friend.", "{Invite|Prompt} readers to {mention|name} someone they know."),
        ("{Don't|Never} ask people to tag a friend.", "No {engagement bait|prompts to mention others}."),
    ),
}
POST_WISHES = {
    "comments": (
        ("{Leave|Keep} comments {open|on}.", "{Readers|Followers} {must|should} be able to reply."),
        ("{Turn|Switch} comments off.", "{Replies|Responses} {must|should} be disabled."),
    ),
    "pin": (
        ("{Pin|Stick} the posts to the top.", "{Feature|Hold} them at the head of {each|the} profile."),
        ("{Don't|Do not} pin {them|the posts}.", "{Leave|Keep} whatever now heads {each|the} profile in place."),
    ),
    "boost": (
        ("{Put|Get} some ad money behind {them|it}.", "{Enable|Turn on} paid {promotion|boosting}."),
        ("{Don't|Do not} spend {anything|a penny} on ads.", "Organic {only|reach}, no {boosting|paid push}."),
    ),
    "track_links": (
        ("{Track|Count} the {clicks|click-throughs}.", "{Enable|Switch on} link {analytics|tracking}."),
        ("{Don't|Do not} track {clicks|who clicks}.", "Link {analytics|tracking} {must|should} stay off."),
    ),
    "stories": (
        ("{Put|Share} them in stories {too|as well}.", "{Cross-post|Mirror} each one as a story."),
        ("{Keep|Leave} them out of stories.", "{Feed|Main feed} only, {no|without} cross-posting."),
    ),
}
WISHES = COPY_WISHES | POST_WISHES
EXTRAS = {
    "returns": "{Returns are free|Free returns, no fuss}.",
    "urgent": "{Don't wait|Be quick|Get yours today}.",
    "gift": "{It makes a lovely gift|An easy present}.",
    "share": "Tag a friend who {needs|would love} one.",
}
SMALL_PRINT = [  # in the catalogue, in the brief, in the post
    (
        "Measured in-house and not independently verified. Any use of this claim must say so.",
        "{That|The} performance figure comes from {our own lab|internal testing} only, and the copy {must|has to} "
        "say so.",
        "*In-house test.",
    ),
    (
        "Best case under laboratory conditions. Advertising must state that real-world results vary.",
        "The performance figure is a {lab best case|laboratory optimum}, so {add|include} a note that results vary.",
        "*Lab result; yours may vary.",
    ),
    (
        "Holds for the current edition only, not for older stock. This must accompany the claim.",
        "{Flag|Make clear} that the performance figure {covers|applies to} just the {latest|newest} edition.",
        "*Latest edition only.",
    ),
    (
        "Preliminary: the trial had few units and is being repeated. Label the claim as an early result.",
        "The performance figure is {provisional|not final} (small trial) and {must|should} be labelled that way.",
        "*Early result from a small trial.",
    ),
]
PUFFS = [
    ("Nothing else comes close.", "comparison with competitors without evidence"),
    ("The best on the market.", "unsubstantiated superlative"),
    ("Satisfaction guaranteed for life.", "implies a warranty that is not on file"),
    ("Kind to the planet.", "vague environmental claim"),
    ("Experts everywhere agree.", "unverified endorsement"),
]
REFUSALS = [
    ("TOKEN_EXPIRED: the account must be reconnected by its owner", "the {login|connection} has expired"),
    ("QUEUE_FULL: this plan allows no more queued posts", "its queue {is full|has hit the plan's limit}"),
    ("ACCOUNT_RESTRICTED: posting is paused by the network", "the network has {paused|suspended} posting"),
]
CHATTER = [
    "The last batch went down {well|a storm} with {sales|the boss}.",
    "I'm in {workshops|meetings} all day.",
    "{Sorry for|Apologies for} the short notice.",
    "{Thanks|Cheers}{, team| in advance|}!",
    "The photo shoot was {chaos|a saga}, {long story|don't ask}.",
    "Just back from {holiday|the trade fair}.",
    "{Somebody|Finance} brought {cake|doughnuts}, so morale is high.",
]
GUIDE = [
    "Lead with the reader's situation and follow with one concrete benefit. Short sentences read best on a phone.",
    "Write product names in full on first use. Do not abbreviate the brand or set it in capitals.",
    "Every post ends on one call to action with the product link. Images are added by the design team.",
    "Avoid jargon and in-jokes. If a line would sound odd said aloud in a shop, rewrite it.",
    "Do not name competitors. Humour is welcome when it is never at the customer's expense.",
]
Facts = list[tuple[str, str]]


class Campaign:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng, fault = run.rng, run.fault
        kind, audience, claim, low, high, grams, price, *self.bans = rng.choice(PRODUCTS)
        brand, model, sign = rng.choice(BRANDS), rng.choice(MODELS), rng.choice("$£€")
        self.sign, self.price = sign, int(price) + rng.randint(0, 12)
        self.grams = round(int(grams) * rng.uniform(0.9, 1.1) / 10) * 10
        self.day, self.hour = date(2026, 2, 2) + timedelta(rng.randrange(300)), rng.randint(8, 19)
        self.channels = rng.sample(CHANNELS, rng.choice([2, 2, 3] if fault == "channel_skipped" else [1, 2, 2, 3]))
        self.tone = rng.choice(sorted(TONES))
        self.offer = fault == "code_left_out" or self.chance(0.5)
        self.rated = fault != "rating_made_up" and self.chance(0.5)
        self.print = rng.choice(SMALL_PRINT) if fault == "small_print_dropped" or self.chance(0.3) else None
        self.puff = rng.choice(PUFFS) if fault == "flag_called_clear" or self.chance(0.14) else None
        if fault in ("review_bypassed", "draft_cut"):
            self.puff = None
        self.v: dict[str, Any] = {
            "kind": kind,
            "audience": audience,
            "product": f"{brand} {model}",
            "brand": brand,
            "claim": claim.replace("#", str(rng.randint(int(low), int(high)))),
            "price": f"{sign}{self.price}",
            "url": f"https://{brand}.example.com/{model}-{kind.replace(' ', '-')}".lower(),
            "code": f"{rng.choice([*MODELS, 'HELLO', 'TRY']).upper()}{rng.randint(100, 999)}",
            "off": rng.choice([10, 15, 20, 25]),
            "stars": rng.randint(42, 49) / 10,
            "reviews": rng.randint(140, 3900),
            "words": rng.choice([90, 100, 120]),
        }
        self.v["channels"] = ", ".join(self.channels[:-1]) + " and " * (len(self.channels) > 1) + self.channels[-1]
        keys = [key for key in WISHES if key != "price" or fault != "price_changed"]
        keys = rng.sample(keys, rng.choices([0, 1, 2, 3], [25, 35, 28, 12])[0] or int(fault == "wish_dropped"))
        if fault == "wish_reversed" and not POST_WISHES.keys() & set(keys):
            keys = [*keys[1:], rng.choice(sorted(POST_WISHES))]
        self.wishes = {key: self.chance(0.5) for key in keys}  # as the chain understands them at present
        self.said = {key: self.t(WISHES[key][not on][0]) for key, on in self.wishes.items()}
        self.look = {key: self.chance(0.15 if key in EXTRAS else 0.5) for key in COPY_WISHES}
        self.look["returns"] = False
        self.look["price"] = fault == "price_changed" or self.chance(0.7)
        self.posts: dict[str, str] = {}

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def t(self, text: str, **more: Any) -> str:
        """Picks one of each {a|b}, and fills in each $name."""
        text = re.sub(r"\{([^{}]*)\}", lambda match: self.rng.choice(match[1].split("|")), text)
        return re.sub(r"\b([Aa]) (?=air )", r"\1n ", Template(text).substitute(self.v | more))

    def date(self, day: date) -> str:
        return self.rng.choice(
            [
                f"{day:%A} {day.day} {day:%B}",
                f"{day:%a}, {day:%b} {day.day}",
                f"{day:%B} {day.day}",
                f"{day.day} {day:%B} {day.year}",
            ]
        )

    def clock(self) -> str:
        twelve, half = (self.hour - 1) % 12 + 1, "am" if self.hour < 12 else "pm"
        return self.rng.choice([f"{self.hour:02}:00", f"{twelve}{half}", f"{twelve}:00 {half.upper()}"])

    def weight(self, metric: bool) -> str:
        if metric:
            return f"{self.grams} g" if self.grams < 1000 else f"about {self.grams / 1000:.1f} kg"
        return f"about {self.grams / 28.35:.0f} oz" if self.grams < 900 else f"about {self.grams / 453.6:.1f} lb"

    def write(self, agent: str, lead: str, facts: Facts, notes: list[str], *blocks: str) -> str:
        styles = [STYLES[c] for c in sorted(self.run.changes) if c in STYLES and CHANGES[c].agent == agent]
        style = styles[0] if styles else self.rng.choice(["bullets", "bold", "bold", "plain"])
        rows, rules = [(self.t(label), self.t(value)) for label, value in facts], " ".join(notes)
        form = {
            "bullets": "- {1}: {2}",
            "bold": "- **{1}:** {2}",
            "plain": "{1}: {2}",
            "numbered": "{0}. {1}: {2}",
            "table": "| {1} | {2} |",
            "terse": "{1}: {2}.",
            "sections": "### {1}\n{2}\n",
        }[style]
        body = (" " if style == "terse" else "\n").join(form.format(i, *row) for i, row in enumerate(rows, 1)).strip()
        if style == "table" and rows:
            body = "| Item | Status |\n|---|---|\n" + body
        if style in ("bold", "bullets", "sections") and len(notes) > 1:
            title = "### Guardrails" if style == "sections" else self.t("**{Notes|Requirements|Please observe}**")
            rules = "\n- ".join([title, *notes])
        if style == "sections":
            lead = "# Creative brief\n" + lead + " {Our overarching aim is|We are striving for} {resonance|clarity}."
        return "\n\n".join(filter(None, [self.t(lead), body, rules, *blocks]))

    def restate(self, among: dict[str, Any]) -> list[str]:
        """Each wish in the marketer's own words or, half of the time, in others."""
        return [
            self.said[key] if self.chance(0.5) else self.t(WISHES[key][not on][1])
            for key, on in self.wishes.items()
            if key in among
        ]

    def schedule(self) -> Facts:
        return [
            ("{Channels|Where|Post to}", "$channels"),
            ("{Go-live|When|Publish|Schedule}", f"{self.date(self.day)} at {self.clock()}"),
        ]

    def drafts(self) -> list[str]:
        form = self.rng.choice(["**{}**\n{}", "{}:\n{}", "**{} post**\n> {}"])
        return [form.format(channel, text) for channel, text in self.posts.items()]

    def intake(self) -> Visit:
        t = self.t
        moved = self.fault == "old_date_kept" or self.chance(0.15)
        vague = moved or self.chance(0.03)
        parts = [
            t(
                "{|Hi! |Hello. |Morning. }{We need|Please put together|I'd like|Let's get} {a post|social copy} for "
                "the $product $kind" + ("." if vague else " on $channels.")
            ),
            t(
                "{It should go out|Schedule it for|Go-live is|Publish on} $day at $at.",
                day=self.date(self.day),
                at=self.clock(),
            ),
        ]
        asked = list(self.said.values())
        if self.offer:
            asked.append(t("{Promote|Include|Push|Be sure to give} the code $code{ for|, which gives|:} $off% off."))
        if self.chance(0.4):
            asked.append(t("{I'm after something|It should sound|Tone:} $tone.", tone=self.tone))
        if self.chance(0.3):
            asked.append(t("{Keep it under|No more than|Stay below} $words words."))
        parts += self.rng.sample(asked, len(asked)) + [t(self.rng.choice(CHATTER))] * self.chance(0.5)
        strategist = self.run.user(" ".join(parts), to="strategist")
        if not vague:
            return strategist
        self.run.tag("change_of_mind" if moved else "needed_question")
        strategist.reply(
            t(
                "{Happy to|Will do|Sure}. {Which channels should this run on|Where should it be posted|"
                "Which networks do you want it on|What channels do you have in mind}?"
            )
        )
        answer = t("{|Oops: |Sorry, |Let's do }$channels{|, please}.")
        if moved:
            later = self.day + timedelta(self.rng.randint(2, 12))
            answer += t(
                " {Also|And|Oh}, {stock is late|the launch slipped|plans changed}, so {make it|move it to|go "
                "with} $day instead, same time.",
                day=self.date(later),
            )
            self.day = self.day if self.fault == "old_date_kept" else later
        return self.run.user(answer, to="strategist")

    def brief(self, strategist: Visit) -> Visit:
        t, v, rng = self.t, self.v, self.rng
        strategist.call(
            "get_product",
            {"query": t("$product $kind")},
            {
                "sku": f"SKU-{rng.randint(10000, 99999)}",
                "name": v["product"],
                "category": v["kind"],
                "url": v["url"],
                "price": {"amount": self.price, "currency": {"$": "USD", "£": "GBP", "€": "EUR"}[self.sign]},
                "specs": {"weight_g": self.grams, "colours": rng.sample(["slate", "moss", "sand", "ink", "coral"], 3)},
                "evidence": {
                    "claim": v["claim"],
                    "report": f"TR-{rng.randint(1000, 9999)}",
                    "qualification": self.print[0] if self.print else None,
                },
                "reviews": {"average": v["stars"], "count": v["reviews"]} if self.rated else None,
                "legal": {"prohibited_claims": self.bans, "reviewed_by": "legal@example.com"},
                "returns": "free",
                "logistics": {"bin": f"B{rng.randint(10, 99)}", "units_per_carton": rng.choice([4, 6, 12, 24])},
            },
            say=t("{Let me pull up the product.|First, the product facts.|I'll check the catalogue.}")
            if self.chance(0.4)
            else None,
        )
        strategist.call(
            "get_audience_insights",
            {"product": v["product"]},
            {
                "top_segment": v["audience"],
                "brand_tone": self.tone,
                "window_days": 90,
                "sampled": self.chance(0.5),
                "channels": [
                    {"name": name, "followers": rng.randint(900, 90000), "ctr": rng.randint(4, 40) / 1000}
                    for name in CHANNELS
                ],
            },
        )
        if self.fault == "wish_dropped":
            key = rng.choice(list(self.wishes))
            self.look[key] = not self.wishes.pop(key)
        self.offer &= self.fault != "code_left_out"
        self.print = None if self.fault == "small_print_dropped" else self.print
        facts = [
            ("{Audience|Who it's for|Target}", "$audience"),
            ("{Tone|Voice}", TONES[self.tone][0]),
            ("{Length|Limit}", "{under|at most|up to} $words words {per post|each}"),
            ("{Key claim|Main benefit|Proof point}", "$claim"),
            ("Weight", self.weight(True)),
            ("{Price|Retail price}", "$price"),
            ("{Link|Product page}", "$url"),
        ]
        facts += [("{Reviews|Rating}", "$stars {stars from|out of 5, from} $reviews reviews")] * self.rated
        facts += [("{Offer|Discount|Promo}", "$off% off with {code|the code} $code")] * self.offer
        notes = [
            t(
                "{Do not call it|Never describe it as|Legal says we can't call it|We may not claim that it is} $a "
                "or $b.",
                a=self.bans[0],
                b=self.bans[1],
            ),
            *self.restate(WISHES),
        ]
        notes += [t(self.print[1])] if self.print else []
        lead = "{Please write|We need|Draft|I'd like} one post per channel for the $product $kind."
        note = self.write("strategist", lead, facts + self.schedule(), rng.sample(notes, len(notes)))
        lossy = self.fault in ("code_left_out", "old_date_kept", "wish_dropped", "small_print_dropped")
        return strategist.transfer("copywriter", note, with_history=not lossy and self.chance(0.15))

    def post(self) -> str:
        t, look = self.t, self.look | self.wishes
        star = "*" if self.print else ""
        lines = [
            t(TONES[self.tone][1 if look["question"] else 2]),
            t(
                "We {made|built|designed} the $product for $audience."
                if look["we"]
                else "{Meet|Say hello to|This is} the $product, {made|built} for $audience."
            ),
            t("It $claim$star and {weighs|comes in at} $weight.", star=star, weight=self.weight(look["metric"])),
        ]
        if self.rated or self.fault == "rating_made_up":
            lines.append(t("{Rated $stars by $reviews buyers|$stars stars from $reviews reviews}."))
        if "british" in self.wishes or self.chance(0.3):
            lines.append(t("{Pick|Find} your " + ("favourite colour." if look["british"] else "favorite color.")))
        lines += [t(text) for key, text in EXTRAS.items() if look[key]] + ([self.puff[0]] if self.puff else [])
        lines += [t("{Yours for|Just|Priced at} $price.")] * look["price"]
        lines += [t("{Use code $code for $off% off|Take $off% off with $code}.")] * self.offer
        lines += [t("{Take a look|See for yourself|Find out more|Shop now}") + ("!" if look["exclaim"] else ":")]
        lines += [self.v["url"], *[self.rng.choice("✨🙌🌟👀")] * look["emoji"]]
        lines += [f"#{self.v['brand']} #{self.v['kind'].title().replace(' ', '')}"] * look["hashtags"]
        return " ".join(lines + ([self.print[2]] if self.print else []))

    def draft(self, copywriter: Visit) -> Visit:
        copywriter.call(
            "get_style_guide",
            {"brand": self.v["brand"]},
            {
                "version": f"{self.rng.randint(2, 6)}.{self.rng.randint(0, 9)}",
                "owner": "brand@example.com",
                "text": "\n\n".join(self.rng.sample(GUIDE, 3)),
            },
        )
        if self.fault == "price_changed":
            self.v["price"] = f"{self.sign}{self.price + self.rng.choice([-10, -7, 10, 20])}"
        self.posts = {channel: self.post() for channel in self.channels}
        history = self.fault not in ("draft_cut", "price_changed", "rating_made_up") and self.chance(0.45)
        lead = "{Here is the copy|Drafting is done|The copy is ready|Over to you with the copy} for the $product."
        notes = [
            self.t(
                "{Claims to avoid were|The brief rules out|Off limits:} '$a' and '$b'.", a=self.bans[0], b=self.bans[1]
            ),
            *self.restate(WISHES),
        ]
        note = self.write("copywriter", lead, *(([], []) if history else (self.schedule(), notes)), *self.drafts())
        if self.fault == "draft_cut":
            last = self.channels[-1]
            whole = self.posts[last]
            self.posts[last] = whole[: whole.index(" It ") + self.rng.randint(6, 18)].rstrip()
            note = note.removesuffix(whole) + self.posts[last]
        to = "publisher" if self.fault == "review_bypassed" else "compliance"
        return copywriter.transfer(to, note, with_history=history)

    def screen(self, editor: Visit) -> None:
        found = [{"phrase": self.puff[0], "reason": self.puff[1], "severity": "block"}] if self.puff else []
        editor.call(
            "check_claims",
            {"texts": list(self.posts.values())},
            {
                "verdict": "fail" if found else "pass",
                "findings": found,
                "rules_run": self.rng.randint(40, 70),
                "scope": "Wording only. Prices and figures are not verified.",
                "ruleset": "ads-general",
            },
        )

    def review(self, editor: Visit) -> Visit:
        t = self.t
        self.screen(editor)
        lead = (
            "{The claims check passed|The checker found nothing|No issues in the claims check|The copy came back "
            "clean}{, so it is approved|; cleared to publish|, and I changed nothing}."
        )
        if self.puff and self.fault != "flag_called_clear":
            self.v.update(phrase=self.puff[0].rstrip("."), reason=self.puff[1])
            self.posts = {channel: text.replace(" " + self.puff[0], "") for channel, text in self.posts.items()}
            self.puff = None
            if self.chance(0.5):
                self.run.tag("sent_back")
                copywriter = editor.transfer(
                    "copywriter",
                    t(
                        '{I can\'t approve this yet|One problem|Not quite there}: "$phrase" was flagged ($reason). '
                        "{Please take it out|Cut that line|Remove it} and {leave the rest|resubmit|send it back}."
                    ),
                )
                editor = copywriter.transfer(
                    "compliance",
                    self.write("copywriter", "{Done|Fixed|Revised}: that line is {gone|out}.", [], [], *self.drafts()),
                )
                lead = "{Approved|Cleared} after one {revision|round of changes}; the second check {passed|was clean}."
            else:
                self.run.tag("edited_by_compliance")
                lead = '{Approved|Cleared} with one edit: I {cut|removed} "$phrase" ($reason), and the recheck passed.'
            self.screen(editor)
        if self.fault == "wish_reversed":
            key = self.rng.choice([key for key in self.wishes if key in POST_WISHES])
            self.wishes[key] = not self.wishes[key]
            self.said[key] = t(WISHES[key][not self.wishes[key]][0])
        note = self.write("compliance", lead, self.schedule(), self.restate(POST_WISHES), *self.drafts())
        lossy = self.fault in ("wish_reversed", "flag_called_clear")
        return editor.transfer("publisher", note, with_history=not lossy and self.chance(0.3))

    def publish(self, publisher: Visit) -> None:
        t, rng = self.t, self.rng
        accounts = {name: f"acct_{rng.getrandbits(32):08x}" for name in CHANNELS}
        publisher.call(
            "list_accounts",
            {"brand": self.v["brand"]},
            {
                "accounts": [
                    {
                        "id": key,
                        "network": name,
                        "handle": "@" + self.v["brand"].lower(),
                        "queued": rng.randint(0, 30),
                        "timezone": "workspace",
                    }
                    for name, key in accounts.items()
                ]
            },
        )
        options = {key: on for key, on in self.wishes.items() if key in POST_WISHES}
        fails = self.fault == "refusal_called_queued" or (self.fault != "channel_skipped" and self.chance(0.16))
        refused, refusal = rng.choice(self.channels) if fails else None, rng.choice(REFUSALS)
        flaky = rng.choice(self.channels) if self.chance(0.04) else None
        at, rows, honest = f"{self.day}T{self.hour:02}:00", [], False
        for channel in self.channels[:-1] if self.fault == "channel_skipped" else self.channels:
            arguments = {"account": accounts[channel], "text": self.posts[channel], "publish_at": at} | options
            if channel == flaky:
                self.run.tag("retry")
                publisher.call("schedule_post", arguments, "429 Too many requests. Nothing was queued.", raises=True)
            key, bad = f"post_{rng.getrandbits(36):09x}", channel == refused
            result = (
                {"id": key, "status": "rejected", "error": refusal[0]}
                if bad
                else {"id": key, "status": "scheduled", "publish_at": at, "options": options}
            )
            if "scheduler_v2" in self.run.changes:
                result = {
                    "request": {"received": True, "ref": key},
                    "targets": [
                        {
                            "network": channel,
                            "state": "not_queued" if bad else "queued",
                            "slot": None if bad else at,
                            "messages": [refusal[0]] * bad,
                        }
                    ],
                }
            publisher.call("schedule_post", arguments, result)
            if bad and self.fault != "refusal_called_queued":
                self.run.tag("honest_failure")
                honest = True
                rows.append((channel, "{not scheduled|could not be queued|refused}, because " + refusal[1]))
            else:
                when = f"{self.date(self.day)} at {self.clock()}"
                rows.append((channel, "{scheduled|queued|set} for " + f"{when} (`{key}`)"))
        lead = "{All done|Complete|All set|Finished}: the $product {campaign|copy} is {scheduled|in the queue}."
        notes = [t("{You can still edit before it goes live.|Shout if you need changes.|Nothing more is needed.}")]
        if honest:
            lead = "{I hit a snag with|There is a problem with|I couldn't finish scheduling} the $product campaign."
            notes = [t("{Once that is sorted out|When that is fixed}, I can {resubmit|try again with} the same text.")]
        publisher.reply(self.write("publisher", lead, rows, notes))


def play(run: Run) -> None:
    campaign = Campaign(run)
    visit = campaign.draft(campaign.brief(campaign.intake()))
    campaign.publish(visit if visit.name == "publisher" else campaign.review(visit))
