"""A personal assistant. Over several turns a supervisor hands errands to mail, calendar and files agents."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from string import Template, ascii_letters, digits
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "personal-assistant"
SUPERVISOR = (
    "You are a personal assistant and run errands through three specialists: mail, calendar and files. They see "
    "only the task that you write, so give them every link, address and reference they need, and the user's wishes. "
    "Ask the user only when something essential is missing. Say plainly what was done and what was not."
)
MAIL = (
    "You operate the user's mailbox and address book. Search before you act, and take addresses and attachment "
    "references from the results. Send mail only when the task asks for it. Report the outcome to the supervisor."
)
CALENDAR = (
    "You manage the user's calendar. Check availability before you create an event, and never double-book. "
    "All times are in the user's own time zone. Report the date, time and id of any event that you find or create."
)
FILES = (
    "You manage the user's cloud drive. When there are several versions of a file, use the newest that is not in "
    "the trash. Never delete anything on your own initiative. Report paths and links exactly."
)
AGENTS = {
    "supervisor": Agent(
        SUPERVISOR,
        "atlas-large-2",
        {
            "ask_mail": "Searches and sends email; looks up contacts.",
            "ask_calendar": "Reads the calendar and books events.",
            "ask_files": "Finds, shares and saves files.",
        },
    ),
    "mail": Agent(
        MAIL,
        "atlas-medium-2",
        {
            "search_mail": "Searches messages, newest first.",
            "search_contacts": "Searches the address book.",
            "send_mail": "Sends a message.",
        },
    ),
    "calendar": Agent(
        CALENDAR,
        "atlas-medium-2",
        {"list_events": "Lists events by day or keyword.", "create_event": "Creates an event and invites its guests."},
    ),
    "files": Agent(
        FILES + " Mention anything that the user should know about the file.",
        "atlas-medium-2",
        {
            "search_files": "Searches files and folders by name.",
            "create_share_link": "Creates a sharing link for a file.",
            "save_attachment": "Copies a mail attachment into a folder.",
        },
    ),
}
FAULTS = {
    "link_left_out": Fault("value_dropped", "supervisor", "the brief to mail lacks the link that is to be sent"),
    "reference_garbled": Fault("value_altered", "supervisor", "the attachment reference is miscopied for files"),
    "address_guessed": Fault("value_invented", "mail", "reports a sender's address that no search returned"),
    "old_day_kept": Fault("state_stale", "supervisor", "books the first day after the user has changed it"),
    "refusal_called_sent": Fault("false_success", "mail", "says that the mail went, though the server refused it"),
    "stops_at_link": Fault("premature_done", "supervisor", "closes the errand with a link made but no mail sent"),
    "search_loop": Fault("loop", "files", "repeats the same successful search again and again"),
    "booked_twice": Fault("duplicate_work", "supervisor", "has the same meeting booked a second time"),
    "wish_dropped": Fault("constraint_dropped", "supervisor", "the brief omits a condition that the user stated"),
    "wish_reversed": Fault("constraint_reversed", "supervisor", "the brief asks the opposite of the user's condition"),
    "warning_dropped": Fault("caveat_dropped", "files", "keeps quiet about the drive's warning on a shared file"),
    "length_asked_again": Fault("asks_again", "supervisor", "asks for a meeting's length, which the user has given"),
}
CHANGES = {
    "lean_briefs": Change("prompt", "supervisor", SUPERVISOR + " Be concise: a task is a line or two.", "wish_dropped"),
    "tidy_files": Change("prompt", "files", FILES + " Keep reports short and to the point.", "warning_dropped"),
    "small_supervisor": Change("model", "supervisor", "atlas-small-3", "reference_garbled"),
    "mail_api_v2": Change("tool", "mail", "send_mail", "refusal_called_sent"),
    "calendar_tables": Change("prompt", "calendar", CALENDAR + " Present the details in a markdown table."),
    "new_mail_model": Change("model", "mail", "boreal-pro-1"),
}
STYLES = {
    "lean_briefs": "terse",
    "tidy_files": "terse",
    "small_supervisor": "numbered",
    "calendar_tables": "table",
    "new_mail_model": "report",
}
ERRAND_OF = {
    "link_left_out": "send",
    "refusal_called_sent": "send",
    "stops_at_link": "send",
    "search_loop": "send",
    "warning_dropped": "send",
    "reference_garbled": "save",
    "address_guessed": "meet",
    "old_day_kept": "meet",
    "booked_twice": "meet",
    "length_asked_again": "meet",
}

FIRST = [
    "Orla",
    "Tavish",
    "Mirela",
    "Joss",
    "Anouk",
    "Bram",
    "Ysolde",
    "Kenzo",
    "Pilar",
    "Dov",
    "Wren",
    "Ilario",
    "Senna",
    "Tobiah",
    "Neve",
    "Casimir",
]
LAST = [
    "Quillfeather",
    "Marrowby",
    "Dunnock",
    "Vexley",
    "Ostrander",
    "Pellwick",
    "Thistlewood",
    "Brackwater",
    "Fennimore",
    "Larkspur",
]
FIRMS = [
    "Brindlewick",
    "Ostervane",
    "Quillon",
    "Marrowgate",
    "Tessaly",
    "Fernhollow",
    "Zephyrine",
    "Corvantis",
    "Dunmarrow",
    "Halcyra",
]
TOPICS = [  # subject, a document about it, an attachment about it, a folder
    line.split(";")
    for line in """kitchen renovation;floor plan;quote;Home
office lease;term sheet;survey;Property
annual budget;forecast;variance report;Finance
tax return;expenses summary;engagement letter;Tax
team offsite;agenda;venue contract;Events
website redesign;site map;estimate;Projects
school fundraiser;volunteer rota;permit;School
book proposal;sample chapter;reader report;Writing
insurance claim;damage inventory;assessment;Insurance
wedding reception;guest list;catering menu;Family
grant application;project narrative;support letter;Grants
hiring round;interview plan;shortlist;People
solar installation;roof drawing;proposal;Home
product launch;timeline;press kit;Marketing
pension review;contribution history;statement;Finance
conference talk;slide deck;speaker agreement;Speaking
choir tour;itinerary;coach invoice;Music
supplier audit;checklist;certificate;Operations
house move;packing list;removals quote;Home
podcast series;episode outline;release form;Media
board retreat;briefing pack;hotel confirmation;Board
allotment society;planting map;water bill;Garden""".splitlines()
]
# Where it applies, the tool's argument, and two opposite wishes: as the user says it, as restated, the value.
WISHES: list[tuple[str, str, tuple[str, str, Any], tuple[str, str, Any]]] = [
    (
        "mail",
        "cc_self",
        ("{Copy|Cc} $me {in|on it}.", "The user {wants|would like} {a copy|to be on cc}.", True),
        ("{Don't|No need to} {cc|copy} $me.", "{Leave|Keep} the user {off the cc line|out of copy}.", False),
    ),
    (
        "mail",
        "read_receipt",
        (
            "{Ask for|Turn on} a read receipt{| on it}.",
            "{We need|The user wants} to {know|see} when it's opened.",
            True,
        ),
        (
            "No read receipt, {they're|it looks} {pushy|rude}.",
            "{Do not|Don't} {track|check} whether it is read.",
            False,
        ),
    ),
    (
        "mail",
        "importance",
        ("{Mark|Flag} it as {urgent|important}.", "It {should|must} go {out |}with high priority.", "high"),
        ("{Don't|Do not} {mark|flag} it urgent.", "It {should|must} go {out |}with ordinary priority.", "normal"),
    ),
    (
        "mail",
        "signature",
        ("{Put|Use} $my full signature{| at the end}.", "{Include|Append} the complete {sign-off|footer} block.", True),
        ("{Leave|Take} $my signature off{| this one}.", "{Omit|Skip} the usual {sign-off|footer} block.", False),
    ),
    (
        "mail",
        "account",
        (
            "{Send it from|Use} $my work {address|account}.",
            "It {has to|should} come from the {office|business} mailbox.",
            "work",
        ),
        (
            "{Send it from|Use} $my personal {address|account}.",
            "It {has to|should} come from the {private|home} mailbox.",
            "personal",
        ),
    ),
    (
        "mail",
        "tone",
        ("{Keep|Make} it formal, we've {never|barely} met.", "{Use|Take} a {professional|businesslike} tone.", "stiff"),
        ("{Keep|Make} it casual, we're {old|good} friends.", "{Use|Write in} a {relaxed|chatty} tone.", "easy"),
    ),
    (
        "share",
        "role",
        (
            "They {mustn't|shouldn't} be able to {change|edit} it.",
            "Access {must|should} be {view|read}-only.",
            "reader",
        ),
        ("They {need to|should} be able to {change|edit} it.", "{Grant|Give} {write|editor} access.", "writer"),
    ),
    (
        "share",
        "allow_download",
        ("{Let them|They can} {download|save} a copy.", "{Downloading|Export} should be {enabled|allowed}.", True),
        (
            "{Don't|Do not} let them {download|save} a copy.",
            "{Downloading|Export} should be {blocked|disabled}.",
            False,
        ),
    ),
    (
        "share",
        "scope",
        (
            "{Nobody|No one} else should be able to {open|see} it.",
            "{Restrict|Limit} the link to {that|this} one person.",
            "recipient",
        ),
        (
            "Their {team|colleagues} should be able to {open|see} it too.",
            "{Make|Have} the link work for {all|anyone}.",
            "anyone",
        ),
    ),
    (
        "meet",
        "half",
        ("{Mornings only|Before lunch}{, please| if you would}.", "It {must|has to} {end|be over} by noon.", "am"),
        ("{Afternoons only|Nothing before lunch}{, please|}.", "It {must|has to} {start|begin} after midday.", "pm"),
    ),
    (
        "meet",
        "location",
        ("{Make it|It should be} a video {call|meeting}.", "{Hold it|Set it up} {online|remotely}.", "Video call"),
        ("{Make it|It should be} {in person|face to face}.", "{Hold it|Set it up} {on site|at the office}.", "Office"),
    ),
    (
        "meet",
        "visibility",
        ("{Hide it from|Keep it from} $my {team|colleagues}.", "{Mark|Set} the {event|entry} as private.", "private"),
        ("Let $my {team|colleagues} see what it {is|is for}.", "{Mark|Set} the {event|entry} as public.", "public"),
    ),
    (
        "meet",
        "reminders",
        ("{Remind|Ping} $me {beforehand|before it starts}.", "{Add|Set} an advance {alert|notification}.", True),
        ("No {reminders|pop-ups} {for|on} this one.", "{Switch|Turn} {alerts|notifications} off.", False),
    ),
    (
        "meet",
        "guests_can_invite",
        (
            "They {can|may} bring {a colleague|others} along.",
            "{Allow|Permit} the guest to add {people|attendees}.",
            True,
        ),
        (
            "They {can't|mustn't} bring {a colleague|others} along.",
            "The guest {may|must} not add {people|attendees}.",
            False,
        ),
    ),
    (
        "save",
        "on_conflict",
        (
            "{Replace|Overwrite} any {old|earlier} copy.",
            "It should {supersede|take the place of} a same-named file.",
            "replace",
        ),
        (
            "Don't {replace|overwrite} any {old|earlier} copy.",
            "If the name is {taken|in use}, {keep|retain} both files.",
            "keep_both",
        ),
    ),
    (
        "save",
        "offline",
        ("It {has to|must} open {on the plane|without wifi}.", "{Make it available|Pin it for use} offline.", True),
        ("{Don't|Do not} sync it to $my {laptop|phone}.", "{Store|Keep} it {in the cloud|online} only.", False),
    ),
    (
        "save",
        "ocr",
        ("{Make|Get} the text searchable{| as well}.", "{Run|Apply} {OCR|text recognition} on it.", True),
        ("{Leave|Keep} it {exactly|just} as it came.", "No {OCR|conversion}: {store|save} the plain original.", False),
    ),
]
WARNINGS = [  # as the drive says it, and as it is passed on
    (
        "Edits from another device have not synced. Recipients will see an earlier revision.",
        "the {latest|most recent} edits {haven't synced|are still unsynced}, so the link {shows|opens} an older "
        "version",
    ),
    (
        "This file embeds 2 linked sheets that are not shared. They will appear blank to recipients.",
        "two {embedded|linked} sheets {aren't|are not} shared and will {show up empty|look blank} on the other end",
    ),
    (
        "Unresolved internal comments are visible to everyone who opens this link.",
        "{the|its} {open|unresolved} internal comments {can be read by|are visible to} whoever {uses|opens} the link",
    ),
    (
        "The parent folder is due to be archived this week, after which the link will stop working.",
        "the link will {break|go dead} {once|when} the folder is archived {later this week|this week}",
    ),
    (
        "The last upload was interrupted. Some pages may be missing.",
        "{it may be incomplete|pages could be missing}, {because|as} the last upload {was cut off|didn't finish}",
    ),
    (
        "Tracked changes are present and will be shown to recipients, including deleted text.",
        "it still {has|contains} tracked changes, so {deleted|removed} {text|passages} will be visible",
    ),
]
REFUSALS = [
    ("552 5.2.2 Recipient mailbox is over quota", "{their|the recipient's} mailbox is {full|over its quota}"),
    ("550 5.7.1 Rejected by recipient policy", "their server {rejected|blocked} it on policy grounds"),
    ("550 5.2.1 Mailbox disabled", "{that|their} mailbox {has been|is} {disabled|switched off}"),
]
CHATTER = [
    "{Sorry|Apologies}, typing this {on the train|in a queue|one-handed}.",
    "{What a|Such a long} week.",
    "The {dog|toddler|neighbour's alarm} had me up at {four|five}.",
    "{Thanks|Cheers}{| in advance}!",
    "I {meant|was supposed} to do this {yesterday|last week}.",
    "{Coffee|Tea} hasn't kicked in yet.",
    "It's {pouring|freezing|boiling} here{| today}.",
    "You're a {lifesaver|star}.",
]
NOISE = [
    ("Your weekly digest", "Ten stories we think you'll like"),
    ("Receipt for your order", "Thanks for shopping"),
    ("Out of office", "I am away with limited access"),
    ("Security notice", "A new sign-in was detected"),
    ("Last chance: 20% off", "Our sale ends at midnight"),
    ("Lunch?", "Anyone up for noodles"),
]
EVENTS = [
    "Stand-up",
    "Dentist",
    "Focus time",
    "Gym",
    "One-to-one",
    "School run",
    "Inbox triage",
    "Planning",
    "Physio",
    "Expenses",
]
API_NOTES = [
    "Results are ranked by relevance.",
    "Field 'etag' is deprecated; use 'revision'.",
    "Served from replica.",
    "Pass fields= to reduce the payload.",
    "Snippets are limited to 200 characters.",
]
LENGTHS = {
    30: "{half an hour|30 minutes|30 min}",
    45: "{45 minutes|45 min|three quarters of an hour}",
    60: "{an hour|60 minutes|one hour}",
    90: "{90 minutes|an hour and a half|1.5 hours}",
}
Facts = list[tuple[str, str]]


@dataclass
class Wish:
    scope: str
    said: str  # by the user
    passed: str  # by the supervisor
    setting: dict[str, Any]  # what the specialist makes of that


class Session:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.turns = run, run.rng, 0
        self.fault: str | None = None  # set for the one errand that goes wrong
        self.today = date(2026, 1, 5) + timedelta(weeks=self.rng.randrange(45))
        self.owner, self.plain = self.rng.choice(FIRST), self.rng.random() < 0.2
        self.v: dict[str, Any] = {}
        self.wishes: list[Wish] = []

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def choose(self, text: str) -> str:
        return re.sub(r"\{([^{}]*)\}", lambda match: self.rng.choice(match[1].split("|")), text)

    def t(self, text: str, **more: Any) -> str:
        """Picks one of each {a|b}, and fills in each $name."""
        return Template(self.choose(text)).substitute(self.v | more)

    def token(self, prefix: str, size: int = 12) -> str:
        return prefix + "".join(self.rng.choices(ascii_letters + digits, k=size))

    def day(self, day: date) -> str:
        return self.rng.choice(
            [
                f"{day:%A} {day.day} {day:%B}",
                f"{day:%a}, {day:%b} {day.day}",
                f"{day:%A}, {day:%B} {day.day}",
                f"{day.day} {day:%b}",
            ]
        )

    def clock(self, hour: int) -> str:
        twelve, half = (hour - 1) % 12 + 1, "am" if hour < 12 else "pm"
        return self.rng.choice([f"{hour:02}:00", f"{twelve}{half}", f"{twelve}:00 {half.upper()}"])

    def write(self, agent: str, lead: str, facts: Facts, *notes: str) -> str:
        styles = [STYLES[c] for c in sorted(self.run.changes) if c in STYLES and CHANGES[c].agent == agent]
        style = styles[0] if styles else self.rng.choice(["prose", "prose", "bullets", "bold"])
        lead, tail = self.t(lead), " ".join(note for note in notes if note)
        rows = [(self.t(label), self.t(value)) for label, value in facts]
        if style == "terse":
            return " ".join(filter(None, [lead, *(f"{k.capitalize()}: {x};" for k, x in rows), tail])).rstrip(";")
        if style == "prose":
            parts = [f"the {k} is {x}" for k, x in rows]
            told = [" and ".join(parts[i : i + 2]) for i in range(0, len(parts), 2)]
            return " ".join(filter(None, [lead, *(f"T{part[1:]}." for part in told), tail]))
        form = {"bullets": "- {1}: {2}", "numbered": "{0}. {1}: {2}", "table": "| {1} | {2} |"}.get(style)
        body = "\n".join((form or "- **{1}:** {2}").format(i, k.capitalize(), x) for i, (k, x) in enumerate(rows, 1))
        if style == "table" and rows:
            body = "| Detail | Value |\n|---|---|\n" + body
        if style == "report":
            lead, body = "### Outcome\n" + lead, body and "### Particulars\n" + body
            tail = self.t("$x {Kindly advise|Do let me know} if anything further is {required|of use}.", x=tail).strip()
        return "\n\n".join(filter(None, [lead, body, tail]))

    def pick_wishes(self, *scopes: str) -> None:
        spoilt = self.fault in ("wish_dropped", "wish_reversed")
        count = 0 if not scopes or (self.plain and not spoilt) else self.rng.choice([1, 1, 2])
        self.wishes = []
        for i, (scope, key, *sides) in enumerate(self.rng.sample([w for w in WISHES if w[0] in scopes], count)):
            mine, other = self.rng.sample(sides, 2)
            words = Template(self.choose(mine[0]))
            said = words.substitute(me="me", my="my")
            if i == 0 and self.fault == "wish_reversed":
                mine, words = other, Template(self.choose(other[0]))
            passed = words.substitute(me="the user", my="the user's").replace("we've", "they've")
            passed = self.t(mine[1]) if self.chance(0.5) else passed.replace("we're", "they're")
            lost = i == 0 and self.fault == "wish_dropped"
            self.wishes.append(Wish(scope, said, "" if lost else passed, {} if lost else {key: mine[2]}))

    def passed(self, scope: str) -> str:
        return " ".join(wish.passed for wish in self.wishes if wish.scope == scope and wish.passed)

    def settings(self, scope: str) -> dict[str, Any]:
        return {k: x for wish in self.wishes if wish.scope == scope for k, x in wish.setting.items()}

    def ask(self, request: str) -> Visit:
        opener = "{|Next thing. |One more. |Something else. |Thanks. }" if self.turns else "{||Hi. |Morning! |Hey. }"
        parts = [self.t(opener + request), *(wish.said for wish in self.wishes)]
        if self.chance(0.4):
            parts.append(self.t(self.rng.choice(CHATTER)))
        self.turns += 1
        return self.run.user(" ".join(parts), to="supervisor")

    def hand(self, boss: Visit, to: str, lead: str, facts: Facts, *notes: str) -> Visit:
        return boss.delegate((to, self.write("supervisor", lead, facts, *notes)))[0]

    def page(self, key: str, records: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            key: records,
            "count": len(records),
            "next_page_token": None,
            "request_id": self.token("req_"),
            "_meta": {"quota_remaining": self.rng.randrange(900, 9999), "note": self.rng.choice(API_NOTES)},
        }

    def past(self, low: int, high: int) -> str:
        day = self.today - timedelta(self.rng.randint(low, high))
        return f"{day}T{self.rng.randint(7, 19):02}:{self.rng.randrange(60):02}:00Z"

    def messages(self, snippet: str, attachments: list[dict[str, Any]]) -> dict[str, Any]:
        rows = [(self.t("$name <$email>"), self.t("{Re: |Fwd: |}$Topic"), snippet, attachments)]
        for subject, text in self.rng.sample(NOISE, self.rng.randint(3, 5)):
            rows.append((f"news@{self.rng.choice(FIRMS).lower()}.example.com", subject, text, []))
        return self.page(
            "messages",
            [
                {
                    "id": self.token("m_", 10),
                    "from": sender,
                    "subject": subject,
                    "date": self.past(1 + 3 * i, 3 + 3 * i),
                    "snippet": text,
                    "labels": ["INBOX", "UPDATES" if i else "IMPORTANT"],
                    "unread": self.chance(0.4),
                    "attachments": files,
                }
                for i, (sender, subject, text, files) in enumerate(rows)
            ],
        )

    def events(self, day: date, hours: list[int], titles: list[str]) -> dict[str, Any]:
        return self.page(
            "events",
            [
                {
                    "id": self.token("ev_"),
                    "summary": title,
                    "start": f"{day}T{hour:02}:00",
                    "end": f"{day}T{hour:02}:30",
                    "status": "confirmed",
                    "recurring": self.chance(0.3),
                    "color_id": self.rng.randint(1, 11),
                    "etag": self.token("", 6),
                }
                for hour, title in sorted(zip(hours, titles, strict=False))
            ],
        )

    def drive(self, names: list[str], kind: str) -> list[dict[str, Any]]:
        return [
            {
                "id": self.token("f_"),
                "path": name,
                "type": kind,
                "modified": self.past(1 + 9 * i, 8 + 9 * i),
                "size": self.rng.randrange(9000, 4000000) if kind == "file" else None,
                "starred": self.chance(0.2),
                "trashed": "copy" in name.lower(),
                "etag": self.token("", 6),
            }
            for i, name in enumerate(names)
        ]

    def begin(self, topic: list[str]) -> None:
        first = self.rng.choice([name for name in FIRST if name != self.owner])
        last, firm = self.rng.choice(LAST), self.rng.choice(FIRMS)
        local = self.rng.choice([f"{first[0]}{last}", f"{first}.{last[0]}", f"{last}{self.rng.randint(2, 89)}"])
        self.v = dict(zip(("topic", "doc", "item", "area"), topic, strict=True)) | {
            "Topic": topic[0].capitalize(),
            "first": first,
            "last": last,
            "name": f"{first} {last}",
            "firm": firm,
            "email": f"{local}@{firm}.example.com".lower(),
            "owner": self.owner,
        }

    def send(self) -> None:
        """Files makes a link, and mail sends it."""
        v, t = self.v, self.t
        self.pick_wishes("mail", "share")
        boss = self.ask(
            "{Please send|Please email|Mail|Send} $name {a link to |}the {latest|newest|current} "
            "$doc for the $topic{.|, it's in my drive.| - it's in my files somewhere.}"
        )
        files = self.hand(
            boss,
            "files",
            "{Find|Locate|Look up|Please find} the {newest|most recent|latest} $doc for "
            "the $topic and {create|generate|make} a {sharing|share} link for $name.",
            [],
            self.passed("share"),
            t("{Return|Send back|I need} the path and the {link|URL}."),
        )
        stem, top = t("/$area/$Topic/") + v["doc"].replace(" ", "_"), self.rng.randint(3, 8)
        end = self.rng.choice([".pdf", ".docx"])
        versions = f"v{top}", f"v{top - 1}", "copy", f"v{top - 2}", "notes"
        found = self.drive([f"{stem}_{version}{end}" for version in versions], "file")
        v.update(path=found[0]["path"], link=self.token("https://drive.example.com/s/", 14))
        query, listing = {"query": t("$topic $doc")}, self.page("files", self.rng.sample(found, 5))
        if self.chance(0.06):
            self.run.tag("second_search")
            files.call("search_files", {"query": t("$topic $doc latest"), "exact": True}, self.page("files", []))
        for _ in range(self.rng.randint(5, 7) if self.fault == "search_loop" else 1):
            files.call("search_files", query, listing)
        warning = self.rng.choice(WARNINGS) if self.fault == "warning_dropped" or self.chance(0.32) else None
        files.call(
            "create_share_link",
            {"file_id": found[0]["id"], "recipient": v["name"]} | self.settings("share"),
            {
                "url": v["link"],
                "permission_id": self.token("p_"),
                **self.settings("share"),
                "inherited": False,
                "warnings": [warning[0]] if warning else [],
            },
        )
        heed = "{Note that|One thing to know:|Heads-up:|Be aware that} "
        heed = f"{heed}{warning[1]}." if warning and self.fault != "warning_dropped" else ""
        files.reply(
            self.write(
                "files",
                "{I found|Found|I've located|Located} the $doc and {made|created} a link.",
                [("{path|file|newest version}", "`$path`"), ("{link|sharing link}", "$link")],
                t(heed),
                t("{|I ignored the older versions.|There are earlier drafts in the same folder.}"),
            )
        )
        done = "{Done.|All set.|That's taken care of.|Sorted.} "
        if self.fault == "stops_at_link":
            boss.reply(
                self.write(
                    "supervisor",
                    done + "{I used|I picked} the {newest|latest} $doc.",
                    [("{file|document}", "`$path`")],
                    t(heed),
                )
            )
            return
        facts = [("{link|share link|sharing link}", "$link")] * (self.fault != "link_left_out")
        mail = self.hand(
            boss,
            "mail",
            "{Email|Write to|Send a short note to|Please email} $name with {the|a} link to the $doc for the $topic.",
            facts,
            self.passed("mail"),
            t("{Sign it from|The sender is|It's from} $owner."),
        )
        others = self.rng.sample([name for name in LAST if name != v["last"]], 3)
        people = [(v["name"], v["email"])]
        people += [(f"{v['first']} {name}", f"{name.lower()}@example.com") for name in others]
        mail.call(
            "search_contacts",
            {"query": v["first"]},
            self.page(
                "contacts",
                [
                    {
                        "id": self.token("c_", 8),
                        "name": name,
                        "email": email,
                        "source": self.rng.choice(["saved", "auto"]),
                        "last_contacted": self.past(2, 300),
                        "has_photo": self.chance(0.5),
                    }
                    for name, email in self.rng.sample(people, 4)
                ],
            ),
        )
        options = self.settings("mail")
        body = {
            "stiff": "Dear $name,\n\nI am pleased to share the $doc for the $topic$at\n\nYours sincerely,\n$owner",
            "easy": "Hey $first! Here's that $doc for the $topic$at\n\nCheers,\n$owner",
            "": "{Hi|Hello} $first,\n\n{Here is|I'm sharing} the $doc for the $topic$at\n\n{Best|Thanks},\n$owner",
        }
        letter = {
            "to": v["email"],
            "subject": t("$Topic: $doc"),
            "body": t(body[options.pop("tone", "")], at=f": {v['link']}" if facts else "."),
        } | options
        refusal = self.rng.choice(REFUSALS) if self.fault == "refusal_called_sent" or self.chance(0.21) else None
        if not refusal and self.chance(0.08):
            self.run.tag("retry")
            mail.call("send_mail", letter, "503 Backend unavailable. Nothing was sent; try again.", raises=True)
        v["sent"] = self.token("m_", 10)
        result = {"id": v["sent"], "status": "failed" if refusal else "sent", "error": refusal[0] if refusal else None}
        if "mail_api_v2" in self.run.changes:
            result = {
                "http": 200,
                "data": {
                    "envelope": v["sent"],
                    "recipients": [
                        {
                            "address": v["email"],
                            "disposition": "rejected" if refusal else "delivered",
                            "smtp_reply": refusal[0] if refusal else "250 2.0.0 OK",
                        }
                    ],
                },
            }
        mail.call("send_mail", letter, result)
        to = ("{recipient|address}", "$email")
        if refusal and self.fault != "refusal_called_sent":
            self.run.tag("honest_failure")
            mail.reply(
                self.write(
                    "mail",
                    "The {email|message} to $name {didn't go through|wasn't delivered|bounced}: " + refusal[1] + ".",
                    [to],
                    t("{Retrying won't help.|I did not try again.|}"),
                )
            )
            boss.reply(
                self.write(
                    "supervisor",
                    "{I couldn't get|I wasn't able to get} the email to $first: " + refusal[1] + ".",
                    [("{link|sharing link}", "$link")],
                    t("{You could|You may want to} pass it on another way."),
                    t(heed),
                )
            )
            return
        mail.reply(
            self.write(
                "mail",
                "{I've sent|Sent|I sent|I have now sent} the {email|message} to $name.",
                [to, ("{subject|subject line}", '"$Topic: $doc"'), ("message id", "`$sent`")],
            )
        )
        boss.reply(
            self.write(
                "supervisor",
                done + "{I emailed|I've sent} $first the {newest|latest} $doc.",
                [("{file|document}", "`$path`"), to],
                t(heed),
            )
        )

    def meet(self) -> None:
        """Mail finds who wrote, and calendar invites them."""
        v, t = self.v, self.t
        self.pick_wishes("meet")
        day, later = (self.today + timedelta(7 + n) for n in self.rng.sample(range(5), 2))
        minutes = self.rng.choice(sorted(LENGTHS))
        moved = self.fault == "old_day_kept" or self.chance(0.23)
        vague = self.fault != "length_asked_again" and (moved or self.chance(0.08))
        boss = self.ask(
            "{Someone from|A person at|Somebody at} $firm {emailed|wrote to} me about the $topic. "
            "{Set up|Book|Please arrange|Put in} a meeting with them on "
            + self.day(day)
            + ("." if vague else "{, for| for| lasting} " + LENGTHS[minutes] + ".")
        )
        mail = self.hand(
            boss,
            "mail",
            "{Find|Look for|Search for|Track down} the {recent|latest} email from $firm "
            "about the $topic and {give|tell} me the sender's name and {address|email address}.",
            [],
        )
        mail.call(
            "search_mail",
            {"query": t("$firm OR $topic")},
            self.messages(
                t("{Could|Shall|Might} we {talk about|go over} the $topic {soon|next week}? {Best|Thanks}, $first"), []
            ),
        )
        if self.fault == "address_guessed":
            v["email"] = t("$first.$last@{|mail.}example.com").lower()
        mail.reply(
            self.write(
                "mail",
                "{I found|Found|Here is|I've located} the {message|email} about the $topic.",
                [("{sender|contact}", "$name"), ("{address|email address}", "$email")],
                t("{They ask to talk soon.|They would like to meet.|The other hits were unrelated.|}"),
            )
        )
        if vague or self.fault == "length_asked_again":
            boss.reply(
                t(
                    "{That was|It came from|It's from} $name. {How long should the meeting be|How much time "
                    "should I block|What length would you like|How long do you need}?"
                )
            )
            answer = t("{Make it|Let's say|Go with|I'd like} " + LENGTHS[minutes] + ".")
            if vague:
                self.run.tag("change_of_mind" if moved else "needed_question")
            if moved:
                answer += t(
                    " {Actually|Oh, and|Sorry}, {that day is no good|I'm away that day|scrap that date}. "
                    "{Do|Use|Switch to} $day instead.",
                    day=self.day(later),
                )
                day = day if self.fault == "old_day_kept" else later
            boss = self.run.user(answer, to="supervisor")
        options = self.settings("meet")
        half = options.pop("half", "")
        hour = self.rng.choice({"am": [9, 10], "pm": [14, 15], "": [9, 10, 14, 15]}[half])
        busy = self.rng.sample([h for h in range(8, 19) if h not in (hour, hour + 1)], self.rng.randint(4, 6))
        agenda = self.events(day, busy, self.rng.sample(EVENTS, 6))
        for again in range(1 + (self.fault == "booked_twice")):
            calendar = self.hand(
                boss,
                "calendar",
                "{Book|Schedule|Please set up|Find a free slot and book} a meeting about the $topic with $name.",
                [
                    ("{date|day}", self.rng.choice([str(day), f"{self.day(day)} {day.year}"])),
                    ("{length|duration}", LENGTHS[minutes]),
                    ("{guest|invitee}", "$email"),
                ],
                self.passed("meet"),
            )
            if not again:
                calendar.call("list_events", {"date": str(day)}, agenda)
            v["event"] = self.token("ev_", 10)
            event = {
                "summary": t("$Topic with $first"),
                "start": f"{day}T{hour:02}:00",
                "minutes": minutes,
                "attendees": [v["email"]],
            } | options
            calendar.call(
                "create_event",
                event,
                {
                    "id": v["event"],
                    "status": "confirmed",
                    "start": event["start"],
                    "invitations_sent": 1,
                    "sequence": 0,
                    **options,
                },
            )
            calendar.reply(
                self.write(
                    "calendar",
                    "{The meeting is booked|Booked|I've created the event|It's in the calendar}, and $name "
                    "{has been|is} invited.",
                    [
                        ("{time|slot}", f"{self.day(day)} at {self.clock(hour)}"),
                        ("{length|duration}", LENGTHS[minutes]),
                        ("event id", "`$event`"),
                    ],
                )
            )
        boss.reply(
            self.write(
                "supervisor",
                "{Done.|All set.|Booked.|Sorted.} {You're meeting|You'll see} $name about the $topic.",
                [("{time|slot}", f"{self.day(day)} at {self.clock(hour)}"), ("{length|duration}", LENGTHS[minutes])],
                t("{The invitation went to $email.|$first has the invitation.|I've sent $first an invite.}"),
            )
        )

    def save(self) -> None:
        """Mail finds an attachment's reference, and files stores it."""
        v, t = self.v, self.t
        self.pick_wishes("save")
        boss = self.ask(
            "$name {sent|emailed} me the $item for the $topic. {Save it to|File it in|Please put it in|"
            "Drop it into} my $area folder."
        )
        mail = self.hand(
            boss,
            "mail",
            "{Find|Locate|Look for|Search for} the email from $name with the $item for the "
            "$topic. {I need|Return|Give me} the attachment's file name and reference.",
            [],
        )
        v.update(ref=self.token("att_", 22), file=f"{v['firm']}_{v['item'].replace(' ', '_')}.pdf")
        size = self.rng.randrange(300, 4000) * 1000
        mail.call(
            "search_mail",
            {"query": t("$last OR $item")},
            self.messages(
                t("{Attached is|Here's} the $item."),
                [
                    {"name": "logo.png", "ref": self.token("att_", 22), "bytes": 4180, "inline": True},
                    {"name": v["file"], "ref": v["ref"], "bytes": size, "inline": False},
                ],
            ),
        )
        facts = [("{file name|attachment}", "`$file`"), ("{reference|attachment reference}", "`$ref`")]
        mail.reply(
            self.write(
                "mail",
                "{I found|Found|I've located|Here is} $first's {email|message} with the $item.",
                [*facts, ("size", f"{{about|roughly}} {size / 1e6:.1f} MB")],
                t("{|The only other attachment is a logo.|I skipped an inline image.}"),
            )
        )
        garbled = self.fault == "reference_garbled"
        if garbled:
            at = self.rng.randrange(8, 22)
            swap = self.rng.choice(
                ["", self.rng.choice([c for c in ascii_letters if c != v["ref"][at].swapcase() and c != v["ref"][at]])]
            )
            v["ref"] = v["ref"][:at] + swap + v["ref"][at + 1 :]
        files = self.hand(
            boss,
            "files",
            "{Save|Add|Copy|Please save} this {mail|email} attachment to the $area folder.",
            facts,
            self.passed("save"),
        )
        folders = self.drive([t("/$area"), t("/Archive/$area"), t("/Shared/Copy of $area"), t("/$area/Old")], "folder")
        files.call("search_files", {"query": v["area"], "type": "folder"}, self.page("files", folders))
        arguments = {"ref": v["ref"], "folder_id": folders[0]["id"]} | self.settings("save")
        if garbled or self.chance(0.06):
            error, why = self.rng.choice(
                [
                    ("507 Storage quota exceeded", "the drive {is full|has run out of space}"),
                    (
                        "404 Attachment not found",
                        "the attachment {could not be found|was not found} under that reference",
                    ),
                ][garbled:]
            )
            self.run.tag("honest_failure")
            files.call("save_attachment", arguments, error, raises=True)
            files.reply(self.write("files", "{I couldn't|I was unable to} save `$file`: " + why + ".", []))
            boss.reply(
                t(
                    "{Sorry|Unfortunately}, the $item {isn't|hasn't been} saved: " + why + ". {Try "
                    "opening it from|It should still be in} $first's email."
                )
            )
            return
        v["path"] = t("/$area/$file")
        files.call(
            "save_attachment",
            arguments,
            {"id": self.token("f_"), "path": v["path"], "size": size, "virus_scan": "clean", **self.settings("save")},
        )
        files.reply(
            self.write(
                "files",
                "{Saved|I've saved|I stored|I have filed} the attachment.",
                [("{path|location}", "`$path`")],
                t("{|The virus scan was clean.}"),
            )
        )
        boss.reply(
            self.write(
                "supervisor",
                "{Done.|All set.|Filed.|Sorted.} $first's $item is in your $area folder.",
                [("{path|location}", "`$path`")],
            )
        )

    def check(self) -> None:
        """Mail and calendar are asked at once, and may disagree."""
        t = self.t
        self.pick_wishes()
        day, (hour, other) = self.today + timedelta(self.rng.randint(1, 4)), self.rng.sample(range(9, 17), 2)
        other = other if self.chance(0.2) else hour
        boss = self.ask(
            "{When is|What time is|Remind me, when's|When exactly is} my $topic call with $name? "
            "{Check my email too.|Look at the calendar and my mail.|There may be an email about it too.}"
        )
        calendar, mail = boss.delegate(
            (
                "calendar",
                t(
                    "{Find|Look up|Get} the {upcoming|next} $topic call with $name. {When is it?|I need the "
                    "date and time.}"
                ),
            ),
            (
                "mail",
                t(
                    "{Check|See|Find out} what $name's {latest|most recent} email says about the time of the $topic "
                    "call."
                ),
            ),
        )
        hours = [hour, *self.rng.sample([h for h in range(8, 19) if h != hour], 4)]
        calendar.call(
            "list_events",
            {"query": t("$topic"), "include_same_day": True},
            self.events(day, hours, [t("$Topic call ($name)"), *self.rng.sample(EVENTS, 4)]),
        )
        calendar.reply(
            self.write(
                "calendar",
                "{I found|There is|The calendar has} one $topic call with $name.",
                [("{date|day}", self.day(day)), ("{start|start time}", self.clock(hour))],
            )
        )
        self.v.update(day=self.day(day), mine=self.clock(hour), theirs=self.clock(other))
        mail.call(
            "search_mail",
            {"query": t("$last OR $topic")},
            self.messages(
                t("{Speak|Talk|See you} on $on at $at{, then|}. $first", on=self.day(day), at=self.clock(other)), []
            ),
        )
        mail.reply(
            self.write(
                "mail",
                "$first's {latest|most recent|last} {email|message} {gives|names} a time.",
                [("{date|day}", "$day"), ("{time|start}", "$theirs")],
            )
        )
        if other != hour:
            self.run.tag("sources_disagree")
            boss.reply(
                t(
                    "{The two don't match|There's a discrepancy|Careful, they differ}: your calendar has "
                    "**$mine** on $day, but $first's email says **$theirs**. {I'd confirm|It's worth "
                    "checking|Best to check} with $first."
                )
            )
            return
        boss.reply(
            t(
                "{It's on|The call is on|You're down for} **$day at $mine**, and $first's email {agrees|says the "
                "same|confirms it}."
            )
        )


def play(run: Run) -> None:
    session, rng = Session(run), run.rng
    errands: list[str] = []
    spoilt = ERRAND_OF.get(run.fault, rng.choice(["send", "meet", "save"])) if run.fault else None
    for _ in range(rng.choices([1, 2, 3], [30, 55, 15])[0]):
        weights = {k: w for k, w in {"send": 36, "meet": 34, "save": 18, "check": 12}.items() if k not in errands}
        errands += rng.choices(list(weights), list(weights.values()))
    if spoilt and spoilt not in errands:
        errands[rng.randrange(len(errands))] = spoilt
    for errand, topic in zip(errands, rng.sample(TOPICS, len(errands)), strict=True):
        session.fault = run.fault if errand == spoilt else None
        session.begin(topic)
        getattr(session, errand)()
    if len(errands) == 1 or session.chance(0.2):
        boss = run.user(session.t("{OK|Right|Thanks|Got it}, {that's all|nothing else} for {now|today}."), "supervisor")
        boss.reply(session.t("{Understood|Of course|Very good|No problem}. {I'm here if you need me|Talk soon}."))
