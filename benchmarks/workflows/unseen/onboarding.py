"""A company's staff onboarding: welcome, payroll, IT and workplace agents pass a new hire along between them."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from benchmarks.workflows.casting import Planned
from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "staff-onboarding"
TEAM = (
    " Payroll handles pay and pension; IT handles accounts and laptops; workplace handles badges and orientation. "
    "When you transfer, your colleague may see only your note, so carry forward all that later desks will need."
)
WELCOME = (
    "You greet new hires at Larkhollow Instruments. Look up the hire, confirm the offer, collect their pension rate "
    "and laptop delivery details, and transfer to payroll with the state of their right-to-work check." + TEAM
)
PAYROLL = "You enrol new hires in payroll and the pension, and explain their pay. Pass on any payroll notice." + TEAM
IT = "You create a new hire's account and order their laptop. Retry a temporary error once." + TEAM
WORKPLACE = "You prepare a new hire's first day: issue their badge, and book their orientation session." + TEAM
AGENTS = {
    "welcome": Agent(WELCOME, "claude-sonnet-4-5", {"get_hire": "Finds a hire's record by offer reference."}),
    "payroll": Agent(PAYROLL, "gpt-4.1", {"enrol": "Adds an employee to payroll and the pension scheme."}),
    "it": Agent(IT, "gemini-2.5-pro", {"create_account": "Creates a login.", "order_laptop": "Orders a laptop."}),
    "workplace": Agent(
        WORKPLACE, "gpt-4.1", {"issue_badge": "Prints a building pass.", "book_orientation": "Books an induction."}
    ),
}
FAULTS = {
    "start_altered": Fault("value_altered", "welcome", "the note has a start date that nobody gave"),
    "pension_dropped": Fault("value_dropped", "welcome", "the note omits the chosen rate, so the default is used"),
    "check_cleared": Fault("state_contradicted", "welcome", "the note calls a pending right-to-work check cleared"),
    "old_address": Fault("state_stale", "payroll", "the note has the delivery address that the hire replaced"),
    "payday_invented": Fault("value_invented", "payroll", "names a first payday though the tool gave none"),
    "laptop_refused": Fault("false_success", "it", "confirms a laptop order that was refused"),
    "orientation_skipped": Fault("premature_done", "workplace", "calls the first day ready with no orientation booked"),
    "wrong_desk": Fault("misrouted", "payroll", "sends the account and laptop request to workplace"),
    "badge_bounced": Fault("loop", "workplace", "keeps sending its own badge request back to IT"),
    "wish_reversed": Fault("constraint_reversed", "payroll", "the note has the opposite of a laptop preference"),
    "need_dropped": Fault("constraint_dropped", "it", "the note omits what the hire needs on their first day"),
    "asks_pension": Fault("asks_again", "payroll", "asks for the pension rate that the note gave"),
    "note_cut": Fault("empty_or_cut", "it", "the note to workplace breaks off in mid-sentence"),
}
CHANGES = {
    "brisk_welcome": Change("prompt", "welcome", WELCOME + " Keep notes to the essentials.", "pension_dropped"),
    "private_notes": Change("prompt", "it", IT + " Be brief, and sparing with personal detail.", "need_dropped"),
    "small_workplace": Change("model", "workplace", "gpt-4.1-nano", "orientation_skipped"),
    "queued_enrolment": Change("tool", "payroll", "enrol", "payday_invented"),
    "payroll_tables": Change("prompt", "payroll", PAYROLL + " Set out details in a table."),
    "welcome_upgrade": Change("model", "welcome", "claude-opus-4-5"),
}
LAYOUTS = {
    "brisk_welcome": "terse",
    "private_notes": "terse",
    "small_workplace": "terse",
    "payroll_tables": "table",
    "welcome_upgrade": "numbered",
}
HARD_CASES = {
    "start_moved": 0.1,
    "check_pending": 0.18,
    "needed_question": 0.12,
    "payday_unknown": 0.13,
    "address_changed": 0.15,
    "retry": 0.08,
    "honest_refusal": 0.12,
    "back_to_payroll": 0.1,
    "stops_early": 0.07,
}
SETTINGS = {  # the hard case in which a fault happens
    "check_cleared": "check_pending",
    "old_address": "address_changed",
    "payday_invented": "payday_unknown",
    "laptop_refused": "honest_refusal",
}
DEFAULT_PENSION = 3


def rows(text: str) -> list[list[str]]:
    return [line.split(" / ") for line in text.strip().splitlines()]


FIRST_NAMES = "<Ansa|Bram|Cressida|Davor|Elowen|Farid|Gwenna|Hiro|Ilse|Jorund|Keziah|Lucan|Mirela|Nnamdi|Orla|Pell>"
SURNAMES = "<Ashwhistle|Birchenhollow|Corrowick|Dunmarsh|Eldergrove|Fallowmere|Gorsewain|Hathersedge|Inglewisp>"
STREETS = "<Cobbler's Rise|Teasel Close|Wainwright Mews|Sallow Walk|Bittern Road|Limekiln Terrace|Dabchick Lane>"
TOWNS = "<Marlbeck|Upper Tansley|Wickenfold|Stow Harrow|Pellingham|Eastmere>"
OFFICES = "<Leeds|Bristol|Glasgow|Reading|Cardiff>"
# role / lowest salary / standard laptop
ROLES = rows("""
Firmware Engineer / 54000 / ThinkPad P14s
Financial Analyst / 42000 / Latitude 7450
Product Designer / 48000 / ZBook Firefly
Account Manager / 39000 / EliteBook 840
Quality Technician / 31200 / Latitude 5450
Technical Writer / 37800 / ThinkPad T14
""")
# as the hire puts it / as a colleague does / the opposite, as a colleague does
LAPTOP_WISHES = rows("""
I <need|can only type on> a US keyboard, not UK / <US|American> key layout / <UK|British> key layout
I <need|can only type on> a UK keyboard, not US / <UK|British> key layout / <US|American> key layout
<don't leave|never leave> it with a neighbour / <hand to the addressee only|no neighbour drop> / a neighbour may take it
<leave|drop> it next door if I'm out / <a neighbour may take it|neighbour drop is fine> / hand to the addressee only
<I'd like|please put> Linux on it, not Windows / <Linux image|build with Linux> / <Windows image|build with Windows>
<I'd like|please put> Windows on it, not Linux / <Windows image|build with Windows> / <Linux image|build with Linux>
<skip|don't send> the dock, I own one / <no docking station|leave the dock out> / <include a docking station|add a dock>
glossy screens give me headaches, so matte / <anti-glare|non-reflective> display / <glossy|high-gloss> display
<no|I don't want> fingerprint login / biometric sign-in <off|disabled> / biometric sign-in <on|enabled>
<no morning delivery|it can't come before noon> / <afternoon|p.m.> delivery only / <morning|a.m.> delivery only
""")
# as the hire puts it / as a colleague does
FIRST_DAY_NEEDS = rows("""
I <use a wheelchair|can't manage stairs> / <step-free access|a route and room without stairs>
I'm <hard of hearing|partly deaf>, so I'll need captions / <live captioning|subtitles for the talks>
I have a <serious|bad> nut allergy / <nut-free catering|food with no nuts> (severe allergy)
I'll <have my guide dog with me|be bringing my assistance dog> / <room for an assistance dog|access for a service dog>
<please don't|I'd rather you didn't> take photos of me for the intranet / no <intranet photos|pictures for the intranet>
I'll need somewhere <quiet|private> to pray at midday / <a prayer room at noon|a quiet space for midday prayer>
I <can't read|struggle with> small print / <large-print handouts|materials in enlarged type>
<I have to|I must> be gone by 3 for the school run / <a finish by 15:00|to leave no later than 3 pm>
""")
NOTICES = [  # as the payroll system words it, and as an agent does
    (
        "No P45 on file. Emergency tax code applied until starter declaration is received.",
        "<We don't have your P45|Your P45 hasn't reached us>, so <you'll be on an emergency tax code|tax is taken on "
        "an emergency basis> until you <fill in the starter form|send a starter declaration>.",
    ),
    (
        "Bank account unverified. Payment is withheld until confirmed in the portal.",
        "<Please confirm|You still need to verify> your bank details in the portal, <or your pay will be held|as we "
        "can't send any money until you do>.",
    ),
    (
        "First period is pro-rated from the start date.",
        "Your first payslip <only covers the days from when you join|is worked out from your start date>, so <it may "
        "differ from later ones|it may not match the monthly figure>.",
    ),
]
REFUSALS = [
    ("OUT_OF_STOCK", "<that model is out of stock|the supplier has none left>"),
    ("APPROVAL_REQUIRED", "<your manager has to approve the spend first|it needs budget sign-off>"),
    ("COST_CENTRE_FROZEN", "<your team's purchasing is frozen|there's a spending freeze on your department>"),
]
WORDING = {  # each fact as a label, and in a sentence
    "who": ("<New hire|Employee|Joiner>", "<This is|The new starter is|You'll be speaking with> {}."),
    "role": ("<Role|Position|Job title>", "<The role is|The position is|The job is> {}."),
    "start": ("<Start date|First day|Joining>", "<Day one is|The start date is|Work begins on> {}."),
    "office": ("<Office|Site|Based in>", "<The base is|The office is in|The site is> {}."),
    "salary": ("<Salary|Base pay>", "<Pay is|The salary is|The offer is for> {}."),
    "check": ("<Right to work|Right-to-work check>", "The <right-to-work|work eligibility> check is {}."),
    "pension": ("<Pension|Pension contribution>", "<The pension contribution is|For the pension, it's> {}."),
    "address": ("<Laptop delivery|Send laptop to>", "<The laptop goes to|Equipment is to be delivered to> {}."),
    "wishes": ("<Laptop preferences|Equipment requests>", "<Requested for the laptop|On the equipment side>: {}."),
    "gross": ("<Gross pay|Before tax>", "<Before tax you'll earn|Your gross pay comes to> {}."),
    "payday": ("<First payday|First payment>", "<Your first payday is|The date of your first payment is> {}."),
    "login": ("<Login|Work email|Username>", "<You'll sign in as|Your work address is> {}."),
    "laptop": ("<Laptop|Machine|Device>", "<You're getting the|The machine is the|Your role comes with the> {}."),
    "order": ("<Order|Order number>", "<The order number is|You can track it as> {}."),
    "needs": ("<First-day needs|Adjustments>", "<Needed on the day|For the first day, the request is>: {}."),
    "badge": ("<Badge|Building pass>", "<Your badge is|Your building pass is> {}."),
    "session": ("<Orientation|Induction>", "<Orientation is on|Your induction is booked for> {}."),
}
SMALL_TALK = (
    "<Really looking forward to it!|I'm on my lunch break at the old job, so I may be slow.|Bit nervous, honestly.|"
    "The recruiter sent me this link.|First time doing this by chat.|||>"
)


class Onboarding(Planned):
    """One new hire's conversation, from the greeting to the plan for their first day."""

    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng, say = self.rng, self.say
        self.words: dict[str, Any] = {}
        self.cases = [name for name, share in HARD_CASES.items() if rng.random() < share]
        if self.fault:
            self.cases = [name for name in self.cases if name not in self.ruled_out()]
            self.cases += [SETTINGS[self.fault]] if self.fault in SETTINGS else []
        today = datetime.fromtimestamp(run.now / 1e9, UTC).date()
        self.start = today + timedelta(7 * rng.randint(2, 6) - today.weekday() + rng.choice([0, 0, 1, 2]))
        self.role, lowest, self.laptop = rng.choice(ROLES)
        self.salary, self.pension = int(lowest) + 600 * rng.randrange(20), rng.choice([4, 5, 6, 7, 7.5, 8, 10, 12])
        self.employee, self.office, self.address = self.code("E", 6), say(OFFICES), self.new_address()
        self.wish = rng.choice(LAPTOP_WISHES) if self.fault == "wish_reversed" or rng.random() < 0.7 else None
        self.need = rng.choice(FIRST_DAY_NEEDS) if self.fault == "need_dropped" or rng.random() < 0.55 else None
        self.adjustment = say(self.need[1]) if self.need and self.fault != "need_dropped" else ""
        first, last = say(FIRST_NAMES), say(SURNAMES)
        self.words |= {"first": first, "name": f"{first} {last}", "id": self.employee, "offer": self.code("OFR-", 5)}

    def ruled_out(self) -> list[str]:
        """The hard cases that would hide the fault or keep it from happening."""
        about_pension = self.fault in ("pension_dropped", "asks_pension")
        return ["stops_early", *(["needed_question", "back_to_payroll"] if about_pension else [])]

    def new_address(self) -> str:
        return self.say(f"{self.rng.randint(1, 180)} {STREETS}, {TOWNS}")

    def day(self, day: date) -> str:
        return self.say("{d.day} {d:%B}", "{d:%A} {d.day} {d:%B}", "{d:%a} {d.day} {d:%b} {d.year}", "{d}", d=day)

    def pay(self) -> str:
        year, month = self.salary, self.salary // 12
        return self.say(f"£{year:,} <a year|per annum>", f"£{year / 1000:g}k a year", f"£{year:,} (£{month:,} monthly)")

    def rate(self) -> str:
        return self.say(f"{self.pension:g}<%|%| percent>< of salary| of gross pay|>")

    def who(self) -> str:
        return self.say("{name} ({id})", "{name}, <employee|staff no.> {id}")

    def paragraph(self, facts: dict[str, str]) -> str:
        """Tells the facts in sentences, and runs some pairs of them together."""
        sentences: list[str] = []
        joinable = False
        for key, value in facts.items():
            sentence = self.say(WORDING[key][1].replace("{}", "{it}"), it=value)
            if joinable and ": " not in sentence and self.rng.random() < 0.55:
                clause = sentence if sentence.startswith("I ") else sentence[0].lower() + sentence[1:]
                sentences[-1] = sentences[-1].removesuffix(".") + self.say("<, and|, and|;> ") + clause
                joinable = False
            else:
                sentences.append(sentence)
                joinable = True
        return " ".join(sentences)

    def write(self, agent: str, opening: str, facts: dict[str, str], *notes: str) -> str:
        """Lays out a message in one of the agent's usual ways, or in the way that a change has brought."""
        changed = [LAYOUTS[name] for name in LAYOUTS if name in self.run.changes and CHANGES[name].agent == agent]
        layout = changed[0] if changed else self.rng.choice(["prose", "prose", "prose", "bullets", "bold"])
        facts = {key: value for key, value in facts.items() if value}
        opening, tail = self.say(opening), " ".join(filter(None, notes))
        if layout == "prose":
            return f"{opening} {self.paragraph(facts)}\n\n{tail}".strip()
        shapes = {"terse": "{}: {}.", "table": "| {} | {} |", "bold": "* **{}:** {}", "numbered": "{n}. **{}** – {}"}
        shape = shapes.get(layout, "- {}: {}")
        lines = [shape.format(self.say(WORDING[key][0]), facts[key], n=n) for n, key in enumerate(facts, 1)]
        if layout == "terse":
            return " ".join([opening, *lines, tail]).strip()
        head = ["| Item | Detail |", "|---|---|"] if layout == "table" else []
        return "\n\n".join(filter(None, [opening, "\n".join(head + lines), tail]))

    def greet(self) -> Visit:
        """The hire says hello, hears the offer read back, and gives their choices."""
        say = self.say
        hello = say(
            "<Hi|Hello|Good morning>, <I'm|this is> {name}. <I've signed my contract|I'm joining soon> and <was told "
            "to do my onboarding here|would like to get set up>. <Offer ref|My reference is> {offer}.",
            "{name} here, offer {offer}. <What do I need to do before I start|Can we get my onboarding done>?",
        )
        desk = self.run.user(f"{hello} {say(SMALL_TALK)}".strip(), to="welcome")
        self.pending, original = self.meets("check_pending"), self.start - timedelta(7)
        record = {
            "employee_id": self.employee,
            "legal_name": say("{name}"),
            "job": {"title": self.role, "site": self.office, "manager": say(f"{FIRST_NAMES} {SURNAMES}")},
            "compensation": {"annual_base": self.salary, "currency": "GBP", "frequency": "MONTHLY"},
            "start_date": str(self.start),
            "right_to_work": {"status": "PENDING_REVIEW" if self.pending else "VERIFIED"},
        }
        moved = ""
        if self.meets("start_moved"):
            record["amendments"] = [{"field": "start_date", "was": str(original), "agreed_by": "candidate"}]
            moved = say(
                "<Your original letter said|The first offer had> {d}; it <moved by|was put back> a week.",
                d=self.day(original),
            )
        desk.call("get_hire", {"offer": say("{offer}")}, record, say=say("<Let me find you|One moment>, {first}."))
        facts = {"role": self.role, "office": self.office, "start": self.day(self.start), "salary": self.pay()}
        questions = say(
            "<What share of your salary|How much> would you like to <put into|pay towards> the pension, and where "
            "should <we send|IT deliver> your laptop?",
            "<Two things, please|I just need two things>: a pension percentage, and an address for the laptop.",
        )
        opening = "<Welcome aboard|Lovely to meet you|Congratulations>, {first}! <I found|Here's> your offer."
        facts["check"] = self.check(self.pending) if self.pending or self.rng.random() < 0.4 else ""
        desk.reply(self.write("welcome", opening, facts, moved, questions))
        return self.run.user(self.choices(), to="welcome")

    def check(self, pending: bool) -> str:
        if pending:
            return self.say("<still under review|not finished yet|pending|waiting on a reviewer>")
        return self.say("<cleared|complete|verified|done, with nothing outstanding>")

    def choices(self) -> str:
        say = self.say
        self.undecided = self.meets("needed_question")
        pension = say("<Put me down for|I'll do|Let's say> {r} <for|into> the pension.", r=self.rate())
        if self.undecided:
            pension = say("<Not sure about the pension yet|On the pension I haven't decided>, can I ask payroll?")
        parts = [pension, say("<Send the laptop to|The laptop can go to|For the laptop, I'm at> {a}.", a=self.address)]
        self.rng.shuffle(parts)
        if self.wish:
            parts.append(say("<About the laptop:|One laptop request:|Oh, and for the laptop,> " + self.wish[0] + "."))
        return " ".join([say("<All correct.|That's all right.|Yes, that's me.|Great.>"), *parts])

    def to_payroll(self, desk: Visit) -> Visit:
        say = self.say
        if self.fault == "start_altered":
            self.start += timedelta(self.rng.choice([2, 7, 14]))
        pension = "" if self.fault == "pension_dropped" else self.rate()
        facts = {
            "who": self.who(),
            "role": self.role,
            "office": self.office,
            "start": self.day(self.start),
            "salary": self.pay(),
            "check": self.check(self.pending and self.fault != "check_cleared"),
            "pension": say("<not chosen yet|undecided, so please ask>") if self.undecided else pension,
            "address": self.address,
            "wishes": say(self.wish[1]) if self.wish else "",
        }
        opening = (
            "<Handing over a new starter for payroll|Please enrol this hire|Offer confirmed, over to you for pay>."
        )
        closing = say("<IT is next after you.|The laptop details are for IT afterwards.|Thanks!|>")
        return desk.transfer("payroll", self.write("welcome", opening, facts, closing))

    def enrol(self, desk: Visit) -> None:
        say, rng = self.say, self.rng
        if self.undecided or self.fault == "asks_pension":
            question = say(
                "<Hi|Hello> {first}, payroll here. <What percentage|How much of your pay> would you like to "
                "<contribute to|put into> the pension? <It comes out each month.|You can change it later.|>",
                "<Before I enrol you|To set up your pay>, {first}, <I need|please tell me> your pension rate.",
            )
            desk.reply(question.strip())
            desk = self.run.user(say("<Make it|I'd like|It's> {r}<.|, please.>", r=self.rate()), to="payroll")
        request = {"employee_id": self.employee, "start_date": str(self.start), "annual_salary": self.salary}
        if self.fault == "pension_dropped":
            self.pension = DEFAULT_PENSION
        else:
            request["pension_rate"] = self.pension / 100
        payday = (self.start + timedelta(12)).replace(day=28)
        payday -= timedelta(max(0, payday.weekday() - 4))
        queued = "queued_enrolment" in self.run.changes
        unknown = self.meets("payday_unknown") or queued
        notice = rng.choice(NOTICES) if rng.random() < 0.45 else None
        result = {"status": "enrolled", "payroll_no": self.code("P", 7), "pension_rate": self.pension / 100}
        result["notices"] = [notice[0]] if notice else []
        if queued:
            result = {"data": result, "meta": {"version": "2", "calendar_job": self.code("job_", 6)}}
        else:
            result["first_pay_date"] = None if unknown else str(payday)
        desk.call("enrol", request, result)
        open_date = "<not fixed yet|still to be scheduled|not showing in the system yet>"
        facts = {
            "gross": say(f"£{self.salary // 12:,} <a month|each month|monthly>"),
            "pension": self.contribution(),
            "payday": say(open_date) if unknown and self.fault != "payday_invented" else self.day(payday),
        }
        opening = "<You're on the payroll|Your pay is set up|That's you enrolled>, {first}."
        closing = say("<Ready to move on to IT|Shall I pass you to IT for your laptop|Anything else on pay>?")
        desk.reply(self.write("payroll", opening, facts, say(notice[1]) if notice else "", closing))

    def contribution(self) -> str:
        monthly = self.salary / 12 * self.pension / 100
        amount = self.say(f"£{monthly:,.2f} a month", f"<about|roughly> £{round(monthly)} a month")
        return self.say("{r}, <or|which is> {a}", "{a} ({r})", "{r}", r=self.rate(), a=amount)

    def to_it(self) -> Visit:
        say = self.say
        message = say(
            "<Thanks|All clear|Makes sense>. <On to the laptop and login|Let's do the IT side|IT next, please>."
        )
        if self.meets("address_changed"):
            new = self.new_address()
            reason = "<I'll be at my sister's that week|we get the keys to the new flat early|the builders are in>"
            message += say(f" <Actually|One change>, {reason}, so <send it to|have it delivered to> {new} instead.")
            self.address = self.address if self.fault == "old_address" else new
        desk = self.run.user(message, to="payroll")
        self.wished = say(self.wish[2 if self.fault == "wish_reversed" else 1]) if self.wish else ""
        facts = {"who": self.who(), "role": self.role, "office": self.office, "start": self.day(self.start)}
        facts |= {"address": self.address, "wishes": self.wished}
        opening = (
            "<Payroll is done|Enrolment is complete|Pay is sorted>. <Please set up|Next up are> a login and a laptop."
        )
        note = self.write("payroll", opening, facts)
        if self.fault == "wrong_desk":
            desk = desk.transfer("workplace", note)
            opening = "<This came to workplace, but it's for IT|We don't do logins or laptops, so this one is yours>."
            return desk.transfer("it", self.write("workplace", opening, facts))
        note_alone = self.fault in ("old_address", "wish_reversed", "start_altered") or self.rng.random() < 0.8
        return desk.transfer("it", note, with_history=not note_alone)

    def equip(self, desk: Visit) -> None:
        say, rng = self.say, self.rng
        login = say("{name}").lower().replace(" ", ".") + "@example.com"
        account = {"employee_id": self.employee, "name": say("{name}"), "active_from": str(self.start)}
        if self.meets("retry"):
            error = say("503 directory service unavailable", "429 rate limit exceeded") + "; no account was created"
            desk.call("create_account", account, error, raises=True)
        desk.call("create_account", account, {"userPrincipalName": login, "state": "STAGED", "mfaEnrolled": False})
        order = {"employee_id": self.employee, "role": self.role, "ship_to": self.address, "notes": self.wished or None}
        number, arrives = self.code("HW-", 6), self.start - timedelta(self.start.weekday() + rng.randint(3, 5))
        refused, (code, reason) = self.meets("honest_refusal"), rng.choice(REFUSALS)
        outcome = {"status": "rejected", "error": code} if refused else {"status": "placed", "eta": str(arrives)}
        desk.call("order_laptop", order, {"id": number, "model": self.laptop} | outcome)
        closing = say("<Next is your badge and orientation|That leaves your first day>. <Ready|Shall I hand you over>?")
        if refused and self.fault != "laptop_refused":
            opening = (
                "<Your account is ready|The login is set up>, {first}, but <the laptop isn't ordered|not the laptop>."
            )
            why = say(f"The order was <turned down|rejected> because {reason}. <Do let|Please let> your manager know.")
            desk.reply(self.write("it", opening, {"login": login}, why, closing))
            return
        facts = {"login": login, "laptop": self.laptop, "order": number, "address": self.address, "wishes": self.wished}
        due = "" if refused else say("<It should arrive|Expect it> <on|by> {d}.", "", d=self.day(arrives))
        opening = "<Your account is created and your laptop is ordered|Login and laptop are both sorted>, {first}."
        desk.reply(self.write("it", opening, facts, due, closing))

    def revisit_pension(self) -> Visit:
        """The hire thinks again about the pension, so IT sends them back to payroll for a turn."""
        say, old = self.say, self.pension
        self.pension += self.rng.choice([1, 2, 3])
        message = "<Sorry, before that|Wait>, can I <raise|bump> my pension to {r}? Then the badge and orientation."
        desk = self.run.user(self.with_need(say(message, r=self.rate())), to="it")
        opening = f"<Back to you|One for payroll>: {{first}} wants the pension <raised|changed> from {old:g}%."
        facts = self.first_day_facts() | {"pension": self.rate()}
        desk = desk.transfer("payroll", self.write("it", opening, facts, say("Workplace <is next|comes after that>.")))
        request = {"employee_id": self.employee, "pension_rate": self.pension / 100}
        desk.call("enrol", request, {"status": "updated", "pension_rate": self.pension / 100})
        opening = "<I've updated the pension|The pension change is saved>; <only|just> badge and orientation remain."
        closing = say("Please tell {first} that the rate is now {r}.", r=self.rate())
        return desk.transfer("workplace", self.write("payroll", opening, self.first_day_facts(), closing))

    def with_need(self, message: str) -> str:
        if not self.need:
            return message
        return message + self.say(
            " <For the first day, you should know|Just so they know,|One thing:> " + self.need[0] + "."
        )

    def first_day_facts(self) -> dict[str, str]:
        return {"who": self.who(), "office": self.office, "start": self.day(self.start), "needs": self.adjustment}

    def to_workplace(self) -> Visit:
        say = self.say
        message = say("<Yes|OK|Right>, <let's sort|please arrange|I'd like to do> <the|my> badge and orientation.")
        desk = self.run.user(self.with_need(message), to="it")
        opening = "<Over to you for|Please arrange|This hire now needs> a badge and <an orientation slot|an induction>."
        note = self.write("it", opening, self.first_day_facts())
        if self.fault == "note_cut":
            return self.recover(desk.transfer("workplace", note[: note.index(self.office) + self.rng.randint(-4, 3)]))
        desk = desk.transfer("workplace", note)
        for _ in range(self.rng.randint(3, 4) if self.fault == "badge_bounced" else 0):
            back = "<Badges count as access control|A pass is a credential>, so <IT should take|back to IT for> {name}."
            again = "<Workplace issues badges|IT has no badge tool>. <Please do the badge|Returning this> for {name}."
            desk = desk.transfer("it", say(back)).transfer("workplace", say(again))
        return desk

    def recover(self, desk: Visit) -> Visit:
        """Workplace got half a note, and has to get the rest from the hire."""
        question = "<Hi|Hello> {first}. <Which office are you joining, and when|What's your office and start date>?"
        desk.reply(self.say(question + " <Anything you need on the day|Do you need any adjustments>?"))
        answer = self.say("{o}, <starting|from> {d}.", o=self.office, d=self.day(self.start))
        return self.run.user(self.with_need(answer), to="workplace")

    def prepare_first_day(self, desk: Visit, *, pension_changed: bool) -> None:
        say, badge = self.say, self.code("B-", 5)
        request = {"employee_id": self.employee, "site": self.office}
        issued = {"badge_no": badge, "state": "printed", "collect_at": "reception", "photo_id_required": True}
        desk.call("issue_badge", request | {"valid_from": str(self.start)}, issued)
        facts = {
            "badge": say(f"{badge}, <waiting at|to be collected from> <reception|the front desk> in {self.office}")
        }
        if self.fault != "orientation_skipped":
            needs, time, room = self.adjustment, say("<09|10>:<00|30>"), say("<Kestrel|Alder|Foundry|Orchard>")
            booked = {"status": "booked", "starts": f"{self.start}T{time}:00", "duration_min": 180, "room": room}
            desk.call("book_orientation", request | {"date": str(self.start), "adjustments": needs or None}, booked)
            length = say("< (three hours)|, lasting 3 hours|>")
            facts |= {"session": f"{self.day(self.start)} at {time} in the {room} room{length}", "needs": needs}
        notes = [
            say("<Bring photo ID to pick up the badge|They'll ask for photo ID, such as a passport>."),
            say("Payroll <has changed|confirms the change of> your pension to {r}.", r=self.rate())
            if pension_changed
            else "",
            say("<See you soon!|We look forward to having you.|Enjoy your first day!|>"),
        ]
        opening = (
            "<That's everything done at this desk|All your first-day bookings are made|My part is complete>, {first}."
        )
        desk.reply(self.write("workplace", opening, facts, *notes))


def play(run: Run) -> None:
    hire = Onboarding(run)
    hire.enrol(hire.to_payroll(hire.greet()))
    hire.equip(hire.to_it())
    if hire.meets("stops_early"):
        desk = run.user(
            hire.say("<I have to run|My meeting is starting>, <I'll do the rest later|more tomorrow>."), "it"
        )
        desk.reply(hire.say("<No problem|Of course>. Your badge and orientation <are still to do|can wait till then>."))
        return
    detour = hire.fault not in ("note_cut", "badge_bounced") and hire.meets("back_to_payroll")
    hire.prepare_first_day(hire.revisit_pension() if detour else hire.to_workplace(), pension_changed=detour)
