"""A letting agency: the front desk transfers a tenant to repairs or renewals, who transfer to tenant care."""

import re
from datetime import date, timedelta
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "letting-agency"
DESK = (
    "You are the front desk of Harrowgate & Pell Lettings. Identify the tenancy, then transfer to repairs for anything "
    "broken, or to renewals for a new term. Pass on what the tenant wants now, with every condition they set on access."
)
REPAIRS = (
    "You arrange repairs. Book one visit from the cheapest approved contractor, at a time the tenant can do, and give "
    "them any access conditions. Ask the tenant only for what you were not told. Transfer the outcome to tenant care."
)
RENEWALS = (
    "You handle tenancy renewals. Read the landlord's instructions and raise an offer. Transfer to tenant care with "
    "the new rent, the term, the landlord's answer to any request, and whatever the offer depends on."
)
CARE = (
    "You write to tenants from a colleague's note, in plain British English. Always give the day and time of a visit, "
    "or the rent and term of an offer. Mention any charge or condition in the note, and add none of your own."
)
REPAIR_TOOLS = {"find_contractors": "Approved contractors who are free on a day.", "book_visit": "Raises a work order."}
RENEWAL_TOOLS = {"landlord_instructions": "The landlord's position on a renewal.", "create_offer": "Issues an offer."}
AGENTS = {
    "front_desk": Agent(DESK, "gpt-4.1", {"find_tenancy": "Finds a live tenancy by its address."}),
    "repairs": Agent(REPAIRS, "claude-sonnet-4-5", REPAIR_TOOLS),
    "renewals": Agent(RENEWALS, "claude-sonnet-4-5", RENEWAL_TOOLS),
    "tenant_care": Agent(CARE, "gpt-4.1", {"log_contact": "Adds a line to the tenancy's diary."}),
}
FAULTS = {
    "rent_altered": Fault("value_altered", "tenant_care", "tells the tenant a rent that is not the note's"),
    "charge_invented": Fault("value_invented", "tenant_care", "names a charge that nobody set"),
    "time_dropped": Fault("value_dropped", "tenant_care", "confirms a visit without saying when it is"),
    "old_wish": Fault("state_stale", "front_desk", "passes on the day or term that the tenant withdrew"),
    "wrong_team": Fault("misrouted", "front_desk", "sends a repair to renewals, or a renewal to repairs"),
    "booking_claimed": Fault("false_success", "repairs", "says the visit is booked though the booking was refused"),
    "booked_twice": Fault("duplicate_work", "repairs", "raises a second work order for a visit it has just booked"),
    "access_dropped": Fault("constraint_dropped", "front_desk", "the note omits a condition on access"),
    "access_reversed": Fault("constraint_reversed", "front_desk", "the note has the opposite of a condition on access"),
    "proviso_dropped": Fault("caveat_dropped", "renewals", "the note omits what the offer depends on"),
    "answer_reversed": Fault("result_contradicted", "renewals", "reports the opposite of the landlord's answer"),
    "asks_for_day": Fault("asks_again", "repairs", "asks when the tenant is free, which it was told"),
    "note_cut": Fault("empty_or_cut", "repairs", "the note reaches tenant care cut off before the outcome"),
}
CHANGES = {
    "quick_notes": Change("prompt", "front_desk", DESK + " Colleagues are busy: keep notes short.", "access_dropped"),
    "retention": Change("prompt", "renewals", RENEWALS + " Make renewing sound simple.", "proviso_dropped"),
    "small_writer": Change("model", "tenant_care", "gpt-4.1-nano", "rent_altered"),
    "booking_api": Change("tool", "repairs", "book_visit", "booking_claimed"),
    "job_sheets": Change("prompt", "repairs", REPAIRS + " Lay out your note as a job sheet, in a table."),
    "desk_upgrade": Change("model", "front_desk", "gpt-5"),
}
LAYOUTS = {"quick_notes": "prose", "small_writer": "prose", "job_sheets": "table", "desk_upgrade": "numbered"}


def records(text: str) -> list[list[str]]:
    """Reads a record from each paragraph, and a field from each of its lines."""
    return [paragraph.splitlines() for paragraph in text.strip().split("\n\n")]


# The trade, the tenant's words, and a colleague's summary.
PROBLEMS = records("""
heating engineer
<the boiler keeps cutting out|our boiler has packed up> and <the radiators are stone cold|we've no hot water>
<a boiler breakdown|a failed boiler|a boiler that won't stay running>

plumber
<water is dripping|there's a puddle> under the kitchen sink <whenever we run the tap|and the cupboard is soaked>
<a leak under the kitchen sink|leaking pipework in the kitchen|an escape of water from the sink unit>

plumber
the <loo|toilet> <won't flush|doesn't refill> <unless we use a bucket|however long we wait>
<a faulty toilet cistern|a WC that isn't flushing|a broken flush>

electrician
<the power trips|the fuse box goes> <every time|as soon as> we plug anything in <in the bedroom|by the bed>
<a tripping bedroom circuit|an electrical fault on the bedroom sockets|bedroom sockets that cut the power>

locksmith
the back door <won't lock properly|lock has jammed> and <I'm scared the key will snap|we've wedged a chair against it>
<a faulty rear door lock|a back door that can't be secured|a failed lock on the back door>

roofer
<there's a brown patch spreading on|rain is coming through> the landing ceiling <since the storm|after wet nights>
<a suspected roof leak|water ingress above the landing|rainwater getting in over the landing>

appliance engineer
the washing machine <stops mid-cycle full of water|won't empty> and <just beeps at us|smells awful>
<a washing machine that isn't draining|a drainage fault on the washer|a broken washing machine>

glazier
the <living room|lounge> window <has a crack right across it|cracked in the frost> and <it whistles|the cold gets in>
<a cracked living room window|damaged glazing in the lounge|a broken pane in the main room>

damp specialist
black mould <keeps coming back|is spreading> in the bathroom <however much we scrub|even with the window open>
<persistent bathroom mould|recurring mould in the bathroom|a damp and mould problem in the bathroom>
""")
# A condition in the tenant's words and a colleague's, then its opposite in both.
ACCESS = records("""
<please don't let anyone in with the office keys|nobody is to use your spare key>, <I want to be there|I'll be home>
<the management keys must not be used|entry is only with the tenant present, not on our keys>
<feel free to use the office keys|your spare key is fine> if <I've popped out|nobody answers>
<the management keys may be used|entry on our keys is allowed if nobody is in>

<they mustn't ring the bell|no doorbell please>, <the baby will be asleep|it sets the dog off>
<the doorbell must not be rung|the contractor should avoid the bell>
<they need to ring the bell|tell them to use the doorbell>, <I never hear knocking|I'll be at the back>
<the doorbell should be rung on arrival|the contractor should use the bell>

<they can't park on the drive|keep the van off the driveway>, <it's shared|the neighbours complain>
<the van must stay off the drive|the driveway is not to be used for parking>
<they should park on the drive|the van needs to go on the driveway>, <the street is permit only|wardens are keen here>
<the van should go on the drive|the driveway is to be used for parking>

<they have to come round the side|please send them to the side gate>, not the front
<entry must be by the side gate|the side entrance is the one to use>
<they have to come to the front|please send them to the front door>, not the side gate
<entry must be by the front door|the main entrance is the one to use>

<they should text me, not call|messages only please, no calls>, <I'm hard of hearing|I'm in meetings>
<contact must be by text only|the contractor should message rather than phone>
<they should call me, not text|phone calls only please>, <I never see messages|my screen is smashed>
<contact must be by voice call only|the contractor should phone rather than message>

<the cat can't be let outside|please make sure they don't let the cat out>
<the cat has to be kept indoors|the cat must not get out>
<the cat needs letting outside before they start|please have them put the cat in the garden>
<the cat has to be put outdoors first|the cat must be outside during the work>
""")
# The landlord portal's code, the tenant's words, and a colleague's.
REQUESTS = records("""
pet_dog
<could we get a small dog|we'd love to adopt a greyhound, is that allowed>
<keeping a dog|having a dog at the property>

break_clause
<can we have a way to leave early|is a break clause possible>, in case <work moves me|we buy somewhere>
<a break clause|an option to end the term early>

add_occupant
<could my partner move in|can my other half be added to the agreement>
<adding a partner to the tenancy|a partner moving in>

redecorate
<are we allowed to repaint the bedroom|could I paint over the magnolia>
<repainting|redecorating>

rent_due_date
<could the rent go out mid-month instead|can we pay on the 15th from now on>
<moving the rent day to mid-month|a mid-month payment date>
""")
# What an offer depends on, as the portal says it and as a colleague does.
PROVISOS = records("""
Offer is conditional on a satisfactory mid-term inspection, not yet carried out.
<The offer only stands if|It all depends on whether> the <property|home> <passes|gets through> an inspection.

Lender consent to let has lapsed. No renewal is binding until it is reinstated.
<Nothing is final|This isn't binding> until the landlord's <mortgage provider|bank> <agrees|renews its permission>.

Subject to the existing guarantor executing a new deed of guarantee.
The guarantor <has to|will need to> sign again<, or the offer falls away| before it can go ahead>.

Joint owner has not yet countersigned; terms are provisional.
The terms <could still change|aren't settled>, as the <second|other> owner <hasn't approved them|has yet to sign>.

Subject to a fresh affordability check at the new rent.
<It depends on|It can only go ahead after> <passing a new income check|a successful affordability review>.
""")
# A refused booking: its code, the contractor's message, and a colleague's words.
REFUSALS = records("""
SLOT_TAKEN
The requested window was allocated to another job.
<the slot went to someone else|another customer got that time first>

ACCOUNT_ON_STOP
Agency account is on stop pending an overdue invoice.
<the contractor has frozen our account|there is a billing hold with the contractor>

NO_OPERATIVE
Assigned operative is absent and no cover is available.
<they have nobody to send|the contractor is short-staffed that day>
""")
ASIDES = (
    "<Sorry to be a pain|Sorry to bother you>, I know <you're busy|it's a hectic time>.",
    "<I tried the portal|I had a go on the app> but <it logged me out|I've lost my password>.",
    "<We've been really happy here|We love the area>, by the way.",
    "Typing this <on the bus|on my break>, so <excuse|forgive> any typos.",
)
FIRST_NAMES = ("Imogen", "Tobiah", "Anwen", "Kofi", "Marisol", "Dariusz", "Priya", "Lorcan", "Yasmin", "Emeka")
SURNAMES = ("Thackwray", "Oddleby", "Venmoor", "Askerwell", "Brindlecott", "Harnsey", "Quillfeather", "Stroudwick")
STREETS = ("Tanpit Lane", "Osier Walk", "Culvert Row", "Maltkiln Road", "Sedge Close", "Fullers Rise", "Withy Grove")
FIRMS = ("Ashgarth Services", "Bellwether Trades", "Corrin & Daughters", "Dunlin Property Care", "Elmet Response")
REPAIR_FAULTS = {"time_dropped", "booking_claimed", "booked_twice", "asks_for_day", "note_cut"}
ACCESS_FAULTS = {"access_dropped", "access_reversed"}
RENEWAL_FAULTS = {"rent_altered", "proviso_dropped", "answer_reversed"}
NEEDS = {"old_wish": "change_of_mind", "booking_claimed": "honest_failure"}
Facts = list[tuple[str, str]]


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


class Case:
    """What every enquiry shares: the tenancy, the front desk, and the way that colleagues write."""

    team = other_team = ""
    hard_cases = ("change_of_mind", "needed_question", "retry", "follow_up", "whole_history")

    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng = self.rng
        self.hard = {name for name in self.hard_cases if rng.random() < 0.1}
        if self.fault in NEEDS:
            self.hard.add(NEEDS[self.fault])
        if self.fault and FAULTS[self.fault].agent == "front_desk":
            self.hard.discard("whole_history")
        self.today = date(2027, 1, 4) + timedelta(weeks=rng.randrange(36))
        self.expiry = (self.today + timedelta(days=95)).replace(day=1) - timedelta(days=1)
        self.rent = rng.randrange(725, 2100, 25)
        first = rng.choice(FIRST_NAMES)
        self.words: dict[str, Any] = {
            "first": first,
            "name": f"{first} {rng.choice(SURNAMES)}",
            "address": f"{rng.randint(2, 140)} {rng.choice(STREETS)}",
            "tenancy": f"TEN-{rng.randrange(10000, 99999)}",
            "phone": f"07700 900{rng.randrange(1000):03}",
        }

    def say(self, *templates: str, **values: Any) -> str:
        """Picks a template, picks one side of each <a|b> in it, and fills in the {names}."""
        text = self.rng.choice(templates)
        while found := re.search(r"<([^<>]*)>", text):
            text = text[: found.start()] + self.rng.choice(found[1].split("|")) + text[found.end() :]
        return text.format_map(self.words | values)

    def day(self, day: date) -> str:
        suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        return self.say("<{d:%A} |{d:%a} |>{d.day}<|{s}> <{d:%B}|{d:%B}|{d:%b}>", d=day, s=suffix)

    def pounds(self, amount: float) -> str:
        return self.say("£{x:,.2f}" if amount % 1 else "<£{x:,.0f}|£{x:,.0f}|£{x:.0f}|£{x:,.2f}>", x=amount)

    def layout(self, agent: str) -> str:
        chosen = [LAYOUTS[name] for name in sorted(self.run.changes & LAYOUTS.keys()) if CHANGES[name].agent == agent]
        return chosen[0] if chosen else self.rng.choice(["prose", "prose", "bullets", "labels"])

    def write(self, agent: str, opening: str, facts: Facts, closing: str = "") -> str:
        """Sets out whole sentences, under their labels if the agent's layout has labels."""
        layout = self.layout(agent)
        row = {
            "prose": "{text}",
            "bullets": "- {text}",
            "labels": "**{label}:** {text}",
            "numbered": "{number}. {label} — {text}",
            "table": "| {label} | {text} |",
        }[layout]
        kept = [(self.say(label), capital(text)) for label, text in facts if text]
        rows = [row.format(number=n, label=label, text=text) for n, (label, text) in enumerate(kept, 1)]
        head = "| Job sheet | |\n|---|---|\n" if layout == "table" else ""
        body = head + (" " if layout == "prose" else "\n").join(rows)
        return "\n\n".join(part for part in (capital(opening), body, closing) if part)

    def greet(self, sentences: list[str]) -> Visit:
        """The tenant writes in, and the front desk finds the tenancy."""
        say, run, rng = self.say, self.run, self.rng
        nameless = "needed_question" in self.hard
        where = say("<I'm at|We rent|This is about|I'm the tenant at> {address}.")
        parts = [say("<Hi,|Hello,|Morning,|Hi there,> <it's|this is> {name}."), "" if nameless else where, *sentences]
        parts.append(say(*ASIDES) if rng.random() < 0.4 else "")
        desk = run.user(" ".join(capital(part) for part in parts if part), to="front_desk")
        if nameless:
            desk.reply(say("<Thanks|Hello>, {first}. <Which property is this about|Could I take your address>?"))
            desk = run.user(say("<Sorry, it's |Oops! |>{address}<.|, thanks.>"), to="front_desk")
        tenancy = {
            "id": self.words["tenancy"],
            "address": self.words["address"],
            "lead_tenant": {"name": self.words["name"], "mobile": self.words["phone"]},
            "rent": {"amount_pence": self.rent * 100, "frequency": "MONTHLY"},
            "fixed_term_end": str(self.expiry),
            "service_level": "FULLY_MANAGED",
            "landlord_id": f"LL{rng.randrange(1000, 9999)}",
        }
        aloud = say("<Let me find your tenancy|One moment while I pull up the property>.")
        result = {"count": 1, "results": [tenancy], "next": None}
        desk.call("find_tenancy", {"query": self.words["address"]}, result, say=rng.choice([aloud, None]))
        return desk

    def confirm(self, desk: Visit, first: str, second: str) -> Visit:
        """The desk sometimes reads the wish back, and the tenant may swap it for the second."""
        changes = "change_of_mind" in self.hard
        if not changes and self.rng.random() > 0.12:
            return desk
        desk.reply(self.say("<Found you|Thanks>, {first}. <Shall I ask for|Just checking, you'd like> {x}?", x=first))
        swap = self.say(
            "<Actually|Hang on>, <make it|could we do> {x} <instead|rather than that>. <Plans have changed|Sorry>!",
            "<I've just checked with my partner and|On second thoughts> that won't work, so {x} <please|is better>.",
            x=second,
        )
        return self.run.user(swap if changes else self.say("<Yes|That's right|Spot on>, <thanks|ta>."), to="front_desk")

    def hand_over(self, desk: Visit, opening: str, facts: Facts) -> Visit:
        who = self.say(
            "The tenant is {name}, <at|of> {address} ({tenancy})<|, on {phone}>.",
            "<This is for|It concerns> {address}, tenancy {tenancy}, let to {name}.",
        )
        note = self.write("front_desk", opening, [("<Tenant|Who|Tenancy>", who), *facts])
        if "whole_history" in self.hard:
            short = self.say("<Passing you to|Bringing in> {x}, who <can see this chat|have it all>.", x=self.team)
            return desk.transfer(self.team, short, with_history=True)
        if self.fault != "wrong_team":
            return desk.transfer(self.team, note)
        stranger = desk.transfer(self.other_team, note)
        remark = self.say("<This came to me, but it's for|I can't do this; it belongs with> {x}.", x=self.team)
        return stranger.transfer(self.team, f"{remark}\n\n{note}")

    def call(self, visit: Visit, tool: str, arguments: dict[str, Any], result: Any) -> None:
        """Calls a service that now and then needs a second try."""
        again = None
        if "retry" in self.hard:
            error = self.say("<503 Service Unavailable|ReadTimeout: no response after 30s|429 Too Many Requests>")
            visit.call(tool, arguments, error, raises=True)
            again = self.say("<That didn't go through|That looks temporary>, <trying again|so I'll retry once>.")
        visit.call(tool, arguments, result, say=again)

    def charge(self, given: int, template: str) -> str:
        amount = self.rng.randrange(35, 125, 5) if self.fault == "charge_invented" else given
        return self.say(template, x=self.pounds(amount)) if amount else ""

    def answer(self, care: Visit, opening: str, facts: Facts) -> None:
        say = self.say
        if self.rng.random() < 0.4:
            entry = {"tenancy_id": self.words["tenancy"], "category": self.team, "channel": "chat"}
            care.call("log_contact", entry, {"id": self.rng.randrange(10**6, 10**7), "created": True})
        closing = say("<Any questions, just reply here.|Kind regards,\nHarrowgate & Pell|Thanks for your patience.|>")
        greeting = say("<Hi|Hello|Dear> {first},\n\n")
        care.reply(self.write("tenant_care", greeting + capital(opening), facts, closing))


class Repair(Case):
    team, other_team = "repairs", "renewals"
    hard_cases = (*Case.hard_cases, "honest_failure", "day_not_given")
    NO_SHOW = "<Missing the visit means|A missed appointment carries|A no-show would incur> a {x} <fee|charge>."

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        rng = self.rng
        if self.fault == "asks_for_day" or "change_of_mind" in self.hard:
            self.hard.discard("day_not_given")
        if self.fault in {"time_dropped", "booked_twice", "charge_invented"}:
            self.hard.discard("honest_failure")
        if "honest_failure" in self.hard:
            self.hard.discard("follow_up")
        self.reason, self.referenced = "", False
        self.words["trade"], self.complaint, self.problem = rng.choice(PROBLEMS)
        self.date, self.new_date = (self.today + timedelta(days=n) for n in rng.sample([1, 2, 3, 4, 7], 2))
        self.half = rng.choice(["morning", "afternoon"])
        self.hour = rng.choice([8, 9, 10] if self.half == "morning" else [13, 14, 15])
        count = max(rng.choice([0, 1, 1, 2]), self.fault in ACCESS_FAULTS)
        self.access = [rng.sample([lines[:2], lines[2:]], 2) for lines in rng.sample(ACCESS, count)]
        self.no_show = 0 if self.fault == "charge_invented" else rng.choice([0, 0, 30, 45, 60])

    def free(self, day: date) -> str:
        return self.say("<the {h} of {d}|{d} in the {h}|{d} ({h})>", h=self.half, d=self.day(day))

    def window(self) -> str:
        start, end = (f"{(h - 1) % 12 + 1}{'am' if h < 12 else 'pm'}" for h in (self.hour, self.hour + 2))
        return self.say(
            "{d}<, between {a} and {b}| from {a} to {b}|, {h:02}:00–{k}:00|, in a two-hour window starting at {a}>",
            d=self.day(self.date),
            a=start,
            b=end,
            h=self.hour,
            k=self.hour + 2,
        )

    def conditions(self) -> str:
        return self.say("<; |, and >").join(self.say(wish[1]) for wish, _ in self.access)

    def report(self) -> Visit:
        say, dated = self.say, "day_not_given" not in self.hard
        sentences = [say(self.complaint) + say("<.|!>"), say("<Can you send someone?|Could somebody take a look?|>")]
        sentences.append(say("<I can do|I'm only free on|Best for us is> {x}.", x=self.free(self.date)) * dated)
        sentences += [say("<|Also, |One thing: |Oh, and >") + say(wish[0]) + "." for wish, _ in self.access]
        desk = self.greet(sentences)
        if dated:
            desk = self.confirm(desk, self.free(self.date), self.free(self.new_date))
        if "change_of_mind" in self.hard and self.fault != "old_wish":
            self.date = self.new_date
        if self.fault == "access_dropped":
            self.access.pop()
        if self.fault == "access_reversed":
            self.access[-1].reverse()
        opening = say(
            "<New repair|Repair request|One for you>: {x}.",
            "{first} <has reported|is in touch about|needs help with> {x}.< Please book a visit.| Can you help?|>",
            x=say(self.problem),
        )
        when = say("<They can do|They asked for|The visit should be on|They're free> {x}.", x=self.free(self.date))
        access = say("<|Please note that |At the tenant's request, >{x}.", x=self.conditions()) if self.access else ""
        facts = [("<Availability|When>", when if dated else ""), ("<Access|On the day|Conditions>", access)]
        return self.hand_over(desk, opening, facts)

    def choose_contractor(self, repairs: Visit) -> float:
        """Returns the cheapest call-out, with VAT."""
        rng = self.rng
        prices = rng.sample(range(55, 150, 5), rng.randint(2, 3))
        firms = rng.sample(FIRMS, len(prices))
        slot = {"start": f"{self.date}T{self.hour:02}:00:00", "duration_minutes": 120}
        found = [
            {"name": firm, "callout_ex_vat_pence": price * 100, "rating": rng.randint(39, 49) / 10, "slot": slot}
            for firm, price in zip(firms, prices, strict=True)
        ]
        query = {"trade": self.words["trade"], "date": str(self.date), "part_of_day": self.half}
        self.call(repairs, "find_contractors", query, {"contractors": found, "vat_rate": 0.2, "payer": "landlord"})
        self.words["firm"] = firms[prices.index(min(prices))]
        return round(min(prices) * 1.2, 2)

    def book(self, repairs: Visit) -> None:
        order = {
            "tenancy_id": self.words["tenancy"],
            "contractor": self.words["firm"],
            "start": f"{self.date}T{self.hour:02}:00:00",
            "description": capital(self.say(self.problem)),
            "access_notes": self.conditions() or None,
        }
        code, message, self.reason = self.rng.choice(REFUSALS)
        for _ in range(2 if self.fault == "booked_twice" else 1):
            self.words["job"] = f"WO-{self.rng.randrange(100000, 999999)}"
            result: dict[str, Any] = {"status": "confirmed", "work_order": self.words["job"], "start": order["start"]}
            if self.no_show:
                result["tenant_no_show_fee_pence"] = self.no_show * 100
            if "honest_failure" in self.hard:
                result = {"status": "declined", "code": code, "message": message}
            if "booking_api" in self.run.changes:
                result = {"http": 200, "trace": self.rng.randbytes(6).hex(), "data": {"supplier_response": result}}
            repairs.call("book_visit", order, result)

    def play(self) -> None:
        say, repairs = self.say, self.report()
        if "day_not_given" in self.hard or self.fault == "asks_for_day":
            repairs.reply(
                say("<I can get this booked|Repairs here>, {first}. <When are you free|Which day suits you>?")
            )
            repairs = self.run.user(capital(say("{x}<, please| works|>.", x=self.free(self.date))), to="repairs")
        cost = self.choose_contractor(repairs)
        self.book(repairs)
        opening = say(
            "<Please update|Please write to|Over to you to tell> {name} ({tenancy}) about {x} at {address}.",
            "<Here is where we are|Update for the tenant> on {x} at {address} ({name}, {tenancy}).",
            x=say(self.problem),
        )
        refused = "honest_failure" in self.hard and self.fault != "booking_claimed"
        note = self.write("repairs", opening, self.refusal() if refused else self.booking(cost))
        if self.fault == "note_cut":
            care = repairs.transfer("tenant_care", note, delivered=note[: self.rng.randint(58, 68)].rstrip(". \n"))
            care.reply(say("<Hello|Hi>, your message is with our team, but I <don't have|can't see> the details yet."))
        elif refused:
            care = repairs.transfer("tenant_care", note)
            self.answer(
                care, say("<I'm sorry, this isn't the news you wanted|Apologies for the wait>."), self.refusal()
            )
        else:
            self.tell(repairs.transfer("tenant_care", note))

    def refusal(self) -> Facts:
        status = self.say(
            "<We couldn't get|It wasn't possible to get> {firm} booked for {d}, <because|as> {x}.",
            "<No visit is booked yet|Nothing is in the diary so far>: we tried {firm} for {d}, but {x}.",
            d=self.day(self.date),
            x=self.say(self.reason),
        )
        step = self.say("<We can try again with|The next step is to pick> another day or firm.")
        return [("<Status|Outcome>", status), ("<Next|What now>", step)]

    def booking(self, cost: float) -> Facts:
        say, real = self.say, "honest_failure" not in self.hard
        visit = say(
            "<I've booked|I have confirmed|We've secured> {firm} for {x}.",
            "{firm} <will attend|are confirmed|are sending their {trade}> on {x}.",
            x=self.window(),
        )
        price = say("The call-out is {x} <including|with> VAT, <billed to|paid by> the landlord.", x=self.pounds(cost))
        passed_on = say("<The job sheet says|I've told them> that {x}.", x=self.conditions())
        self.referenced = real and self.rng.random() < 0.85
        self.no_show = self.no_show if real else 0
        return [
            ("<Visit|Appointment|Booking>", visit),
            ("<Reference|Job>", say("The <work order|job number> is {job}.") if self.referenced else ""),
            ("<Cost|Charge>", price),
            ("<Access|On the day>", passed_on if self.access else ""),
            ("<No-show|Terms>", say(self.NO_SHOW, x=self.pounds(self.no_show)) if self.no_show else ""),
        ]

    def tell(self, care: Visit) -> None:
        say = self.say
        opening = say("<Good news|All set>: {firm} <are coming|will visit> about {x}.", x=say(self.problem))
        when = say("<Expect them on|The visit is on|They're due on> {x}.", x=self.window())
        access = say("<They know|They've been told|We've made it clear> that {x}.", x=self.conditions())
        facts = [
            ("<When|Appointment>", "" if self.fault == "time_dropped" else when),
            ("<Access|On the day>", access if self.access and self.rng.random() < 0.8 else ""),
            ("<Cost|Who pays>", say("<Your landlord covers the call-out.|The call-out isn't charged to you.|>")),
            ("<Please note|Good to know>", self.charge(self.no_show, self.NO_SHOW)),
            ("<Reference|Job number>", say("<Quote {job} if you need us|Your reference is {job}>.") * self.referenced),
        ]
        self.answer(care, opening, facts)
        if "follow_up" in self.hard:
            care = self.run.user(say("<Thanks|Great>. <Do I pay the call-out|Who is billed>?"), to="tenant_care")
            care.reply(
                say("The call-out <goes to|is paid by> your landlord, so <it's not on you|you won't be billed>.")
            )


class Renewal(Case):
    team, other_team = "renewals", "repairs"
    TOP_UP = "<The deposit needs topping up by {x}|A further {x} of deposit is payable> <on signing|at renewal>."

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        rng = self.rng
        self.months, self.new_months = rng.sample([12, 18, 24, 36], 2)
        self.new_rent = self.rent + rng.choice([0, *range(20, 100, 5)])
        self.request = rng.choice(REQUESTS) if self.fault == "answer_reversed" or rng.random() < 0.6 else None
        self.granted = rng.random() < 0.5
        self.proviso = rng.choice(PROVISOS) if self.fault == "proviso_dropped" or rng.random() < 0.4 else None
        tops_up = self.fault != "charge_invented" and rng.random() < 0.4
        self.top_up = int((self.new_rent - self.rent) * 60 / 52) if tops_up else 0
        self.start, self.lapses = self.expiry + timedelta(days=1), self.today + timedelta(days=rng.choice([14, 21]))

    def term(self, months: int) -> str:
        years = {12: "<a year|one year>", 18: "a year and a half", 24: "<two|2> years", 36: "<three|3> years"}[months]
        return self.say("{n} months", years, n=months)

    def enquire(self) -> Visit:
        say = self.say
        wish = say(
            "<Our tenancy is up soon|The contract runs out shortly> and we'd <like to stay|be keen to renew> for {x}.",
            "<Could we|Is it possible to> <sign on|extend> for {x}? <What would the rent be|Is the rent changing>?",
            x=self.term(self.months),
        )
        extra = say("<Also, |And |While I'm asking, >") + say(self.request[1]) + "?" if self.request else ""
        desk = self.confirm(self.greet([wish, extra]), self.term(self.months), self.term(self.new_months))
        if "change_of_mind" in self.hard and self.fault != "old_wish":
            self.months = self.new_months
        opening = say(
            "{first} <wants to renew|would like to stay on|is asking to extend> for {x}.",
            "<Renewal enquiry|Please prepare a renewal>: <a further term of|they'd like> {x}.",
            x=self.term(self.months),
        )
        now = say(
            "<They pay|The rent is> {x} <pcm|a month>, and the <fixed term|agreement> <ends on|runs to> {d}.",
            x=self.pounds(self.rent),
            d=self.day(self.expiry),
        )
        asked = say("They <also ask about|raised the idea of> {x}.", x=say(self.request[2])) if self.request else ""
        return self.hand_over(desk, opening, [("<Current terms|At present>", now), ("<Request|Also>", asked)])

    def offer(self, renewals: Visit) -> None:
        tenancy, codes = self.words["tenancy"], [self.request[0]] if self.request else []
        instructions = {
            "will_renew": True,
            "rent_pcm_pence": self.new_rent * 100,
            "max_term_months": 36,
            "requests": [{"type": code, "decision": "APPROVED" if self.granted else "DECLINED"} for code in codes],
            "conditions": [self.proviso[0]] if self.proviso else [],
            "updated_at": f"{self.today}T08:{self.rng.randrange(60):02}:00Z",
        }
        self.call(renewals, "landlord_instructions", {"tenancy_id": tenancy, "requests": codes}, instructions)
        self.words["link"] = f"https://sign.example.com/o/{self.rng.randbytes(4).hex()}"
        terms = {"tenancy_id": tenancy, "rent_pcm": self.new_rent, "months": self.months, "start": str(self.start)}
        issued = {"state": "issued", "url": self.words["link"], "expires": str(self.lapses)}
        renewals.call("create_offer", terms, issued | {"deposit_top_up_pence": self.top_up * 100})

    def price(self, rent: int, *, detailed: bool) -> str:
        say, rise = self.say, self.new_rent - self.rent
        text = say(
            "<The rent will be|The new term is at|Rent comes to> {x} <a month|per month|pcm>", x=self.pounds(rent)
        )
        if not rise:
            return text + say("<, the same as now|, with no increase| (unchanged)>.")
        values = {"old": self.pounds(self.rent), "up": self.pounds(rise), "share": rise / self.rent}
        if detailed:
            return text + say(", <up {up} from {old}|a {share:.1%} rise on {old}|against {old} now>.", **values)
        weekly = round(rent * 12 / 52)
        return text + say("<|, which is {up} more| (roughly £{w} a week)|, up about {share:.0%}>.", w=weekly, **values)

    def terms(self) -> Facts:
        say, answer = self.say, ""
        if self.request:
            yes = "<has agreed to|is happy with|has no objection to|said yes to>"
            no = "<won't agree to|has turned down|isn't willing to allow|said no to>"
            answer = say(f"The <landlord|owner> {yes if self.granted else no} {self.request[2]}.")
        length = say("It <runs|is> for {x}, <from|starting> {d}.", x=self.term(self.months), d=self.day(self.start))
        signing = say(
            "It can be signed at {link} <until|up to> {d}.",
            "The offer <lapses|expires> on {d}, and the paperwork is at {link}",
            d=self.day(self.lapses),
        )
        return [
            ("<Term|Length>", length),
            ("<Request|Landlord's answer>", answer),
            ("<Condition|Be aware|Important>", say(self.proviso[1]) if self.proviso else ""),
            ("<Signing|Next step>", signing),
        ]

    def play(self) -> None:
        say, renewals = self.say, self.enquire()
        self.offer(renewals)
        if self.fault == "answer_reversed":
            self.granted = not self.granted
        if self.fault == "proviso_dropped":
            self.proviso = None
        opening = say(
            "<I've issued|I have raised> a renewal offer for {name} at {address} ({tenancy}). Please let them know.",
            "The offer for {address} ({tenancy}) is <out|ready>. <Could you write to {name}?|{name} needs the terms.>",
        )
        deposit = say(self.TOP_UP, x=self.pounds(self.top_up)) if self.top_up else ""
        facts = [("Rent", self.price(self.new_rent, detailed=True)), ("Deposit", deposit), *self.terms()]
        care = renewals.transfer("tenant_care", self.write("renewals", opening, facts))
        rent = self.new_rent + (self.rng.choice([-150, -100, 90, 100, 200]) if self.fault == "rent_altered" else 0)
        facts = [("Rent", self.price(rent, detailed=False)), ("Deposit", self.charge(self.top_up, self.TOP_UP))]
        opening = say("<Your renewal offer for {address} is ready|We're pleased to offer you a new term at {address}>.")
        self.answer(care, opening, [*facts, *self.terms()])
        if "follow_up" in self.hard:
            care = self.run.user(say("<Thanks|OK>. What's that <over a year|annually>?"), to="tenant_care")
            care.reply(say("<Twelve payments come to|Over a year the rent is> {x}.", x=self.pounds(rent * 12)))


def play(run: Run) -> None:
    is_repair = run.fault in REPAIR_FAULTS | ACCESS_FAULTS or (
        run.fault not in RENEWAL_FAULTS and run.rng.random() < 0.58
    )
    case = Repair(run) if is_repair else Renewal(run)
    if not run.fault:
        for name in sorted(case.hard):
            run.tag(name)
    case.play()
