"""A freight forwarder's desk: a coordinator has US-bound sea freight priced, classified, booked and collected."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from benchmarks.workflows.casting import Planned
from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "freight-desk"
COORDINATOR = (
    "You coordinate import shipments at Saltgrass Forwarding. Open the shipment file, and query any real difference "
    "between it and the customer's account. Get a rate and a customs opinion, and quote. Once the customer accepts, "
    "book the space, then have the cargo collected and the security filing (ISF) lodged. Colleagues see only your "
    "brief; the booking desk needs every reference and instruction that the customer gives for the sea leg."
)
PRICING = "You price LCL ocean freight. Recommend a sailing, with its total and its free storage time at destination."
CUSTOMS = (
    "You are the US customs specialist. Classify goods with the tariff tool, estimate the duty, report any import "
    "measure that applies, and cite the ruling. Lodge security filings when asked."
)
BOOKING = "You book space with ocean carriers. Retry a temporary error once. Report the outcome to the coordinator."
HAULAGE = "You order trucks from the supplier's door to the port warehouse, and report the collection window."
COORDINATOR_TOOLS = {
    "get_shipment_file": "Returns the invoice and packing list of a shipment.",
    "ask_pricing": "Finds sailings and rates.",
    "ask_customs": "Classifies goods, estimates duty and lodges filings.",
    "ask_booking": "Books space on a sailing.",
    "ask_haulage": "Arranges collection from the supplier.",
}
CUSTOMS_TOOLS = {"lookup_tariff": "Tariff line, duty and import measures.", "submit_isf": "Lodges a security filing."}
AGENTS = {
    "coordinator": Agent(COORDINATOR, "gpt-4.1", COORDINATOR_TOOLS),
    "pricing": Agent(PRICING, "gpt-4.1-mini", {"search_sailings": "Lists sailings with their charges."}),
    "customs": Agent(CUSTOMS, "claude-sonnet-4-5", CUSTOMS_TOOLS),
    "booking": Agent(BOOKING, "claude-sonnet-4-5", {"create_booking": "Requests space against a rate offer."}),
    "haulage": Agent(HAULAGE, "gpt-4.1-mini", {"order_truck": "Orders and bills a collection."}),
}
FAULTS = {
    "weight_altered": Fault("value_altered", "coordinator", "the booking brief has a weight that nobody gave"),
    "po_dropped": Fault("value_dropped", "coordinator", "the booking brief omits the PO for the bill of lading"),
    "old_pickup": Fault("state_stale", "coordinator", "the truck is sent to the address that the customer replaced"),
    "weight_conflict": Fault("conflict_ignored", "coordinator", "customer and file differ on weight; nobody is told"),
    "free_time_invented": Fault("value_invented", "pricing", "reports free storage days though the offer has none"),
    "space_refused": Fault("false_success", "booking", "confirms a booking that the carrier refused"),
    "truck_twice": Fault("duplicate_work", "haulage", "orders and pays for the same collection twice"),
    "tariff_loop": Fault("loop", "customs", "repeats one tariff lookup many times with the same result"),
    "filing_forgotten": Fault("premature_done", "coordinator", "says that all is done with the ISF never lodged"),
    "instruction_dropped": Fault("constraint_dropped", "coordinator", "the booking brief omits an instruction"),
    "measure_dropped": Fault("caveat_dropped", "customs", "the opinion omits the import measure that the tool gave"),
    "measure_denied": Fault("result_contradicted", "coordinator", "says that no measure applies, against the opinion"),
    "ruling_dropped": Fault("source_dropped", "customs", "the opinion omits the ruling that the brief asked for"),
}
CHANGES = {
    "lean_briefs": Change("prompt", "coordinator", COORDINATOR + " Use few words.", "instruction_dropped"),
    "headline_opinions": Change("prompt", "customs", CUSTOMS + " Stick to the headline figures.", "measure_dropped"),
    "small_booker": Change("model", "booking", "claude-haiku-4-5", "space_refused"),
    "rates_v3": Change("tool", "pricing", "search_sailings", "free_time_invented"),
    "pricing_tables": Change("prompt", "pricing", PRICING + " Present the offer as a table."),
    "coordinator_upgrade": Change("model", "coordinator", "gpt-5"),
}
LAYOUTS = {
    "lean_briefs": "terse",
    "headline_opinions": "terse",
    "small_booker": "terse",
    "pricing_tables": "table",
    "coordinator_upgrade": "headed",
}
HARD_CASES = {
    "weight_queried": 0.12,
    "pickup_moved": 0.15,
    "free_time_unknown": 0.14,
    "honest_refusal": 0.11,
    "retry": 0.08,
    "needed_question": 0.1,
    "quote_only": 0.08,
}
SETTINGS = {  # the hard case in which a fault happens
    "weight_conflict": "weight_queried",
    "old_pickup": "pickup_moved",
    "free_time_invented": "free_time_unknown",
    "space_refused": "honest_refusal",
}


def rows(text: str, separator: str = " | ") -> list[list[str]]:
    return [line.split(separator) for line in text.strip().splitlines()]


# country | its code | port | port code | towns | streets
ORIGINS = rows("""
Germany | DE | Hamburg | DEHAM | <Lüneburg|Celle|Stade> | <Kranichweg|Am Mühlgraben|Zinngießerstraße>
Italy | IT | Genoa | ITGOA | <Novara|Asti|Pavia> | <Via dei Cordai|Via del Gelso|Strada delle Fornaci>
Spain | ES | Valencia | ESVLC | <Alzira|Sagunto|Gandia> | <Calle del Telar|Camino del Almendro|Avenida del Horno>
Portugal | PT | Leixões | PTLEI | <Braga|Aveiro|Guimarães> | <Rua dos Tanoeiros|Travessa do Linho|Rua da Azenha>
Poland | PL | Gdynia | PLGDY | <Elbląg|Toruń|Tczew> | <ul. Bednarska|ul. Wiklinowa|ul. Żurawia>
""")
DESTINATIONS = [("New York", "USNYC"), ("Savannah", "USSAV"), ("Houston", "USHOU"), ("Norfolk", "USORF")]
# in trade words | on the invoice | tariff line | duty in percent | import measure
GOODS = rows("""
glazed floor tiles | Ceramic flags, glazed | 6907.21.9051 | 8.5 | dumping
wine glasses | Stemware, soda-lime glass | 7013.28.2000 | 22.5 | food
oak picture frames | Frames, wooden (oak) | 4414.90.0000 | 3.9 | timber
brass valves | Hand valves, copper alloy | 8481.80.1075 | 4.0 | dumping
wool blankets | Blankets, woven, wool | 6301.20.0020 | 4.5 | marking
steel saucepans | Cookware, stainless steel | 7323.93.0045 | 2.0 | food
leather boots | Footwear, leather uppers | 6403.91.6075 | 8.5 | marking
beech chopping boards | Kitchenware, wooden (beech) | 4419.90.9100 | 3.2 | timber
ball bearings | Bearings, radial ball | 8482.10.5044 | 9.0 | dumping
table lamps | Luminaires, table, electric | 9405.29.6010 | 6.0 | marking
""")
MEASURES = {  # as the tariff service words it, and as an agent does
    "dumping": (
        "Heading is under AD/CVD review for this origin; cash deposits may be imposed retroactively.",
        "<An anti-dumping review is open|These goods are caught up in a dumping investigation>, so <extra duty could "
        "be charged after the fact|the final bill may be higher than this, even after arrival>.",
    ),
    "food": (
        "FDA flag: food-contact article. Subject to detention absent a heavy-metal leach test certificate.",
        "<Because they touch food, the|The> FDA <can hold the goods|may stop the shipment> <unless the supplier "
        "provides|without> a <lab report on heavy metals|leach test certificate>.",
    ),
    "timber": (
        "Lacey Act declaration mandatory at entry: genus, species and country of harvest.",
        "<The wood has to be declared|A plant declaration is needed> <under the Lacey Act|before customs will release "
        "it>, <naming the species and where it was cut|so get the species and harvest country from the supplier>.",
    ),
    "marking": (
        "Each article must bear permanent origin marking; non-compliant goods are refused release.",
        "<Every single item|Each piece> <needs|has to carry> a permanent <'Made in' mark|country-of-origin label>, "
        "<or customs won't let the goods go|otherwise the cargo will be held at the port>.",
    ),
}
# as the customer puts it / as a colleague does
INSTRUCTIONS = rows(
    """
nothing <goes|can be loaded> on top of our pallets in the container / <stow as non-stackable|top stow only>
<don't let it share a container with|keep it away from> chemicals / <no co-loading with|segregate from> chemical cargo
<we want it|it has to travel> below deck / <under-deck stowage is required|the box must not ride on deck>
<don't let them|they mustn't> bump it to a later ship without asking / no <rollover|rolling> without customer consent
<we need|the bank wants> paper originals of the bill of lading / issue original B/Ls, <no telex release|not a waybill>
<leave|keep> the freight price off the bill of lading / <B/L to be issued unrated|no charges to be shown on the B/L>
the container <mustn't|can't> be fumigated / <fumigation is not permitted|no gas treatment of the box>
<put|have them put> moisture absorbers in the container / <desiccant|dry bags> to be <added at stuffing|fitted>
the port warehouse <must not|shouldn't> break the pallets down / <keep pallets intact|no depalletizing> at the CFS
<get us|we'd like> photos when the container is loaded / <stuffing photos are required|CFS to photograph the loading>
""",
    " / ",
)
REFUSALS = [
    ("NO_ALLOCATION", "<the vessel is full|there is no space left on that sailing>"),
    ("BLANK_SAILING", "<the voyage has been cancelled|the carrier has blanked the sailing>"),
    ("OFFER_WITHDRAWN", "<the carrier has pulled that rate|the offer is no longer open>"),
]
WORDING = {  # each fact as a label, and in a sentence
    "file": ("<File|Our ref|Shipment>", "<This is for file|The file is|It's shipment> {}."),
    "goods": ("<Goods|Commodity|Cargo>", "<The goods are|The cargo consists of|It's a consignment of> {}."),
    "load": ("<Load|Packing|Size>", "<We have|The load is|The packing comes to|We're looking at> {}."),
    "route": ("<Route|Lane|Port pair>", "<It moves|The routing is|The lane is> {}."),
    "ready": ("<Cargo ready|Ready date|Available>", "<The cargo is ready on|It can be collected from> {}."),
    "origin": ("<Origin|Made in>", "<They are made in|The country of origin is|The goods originate in> {}."),
    "value": ("<Invoice value|Customs value>", "<The invoice comes to|They're valued at|Declared value is> {}."),
    "sailing": ("<Sailing|Vessel|Service>", "<The sailing is|The ship is|It's for the> {}."),
    "dates": ("<Schedule|Timing|Dates>", "<The schedule has it|It's shown as|The carrier lists it as> {}."),
    "price": ("<Freight|Door-to-port total|Price>", "<Freight comes to|Door to port, it's|Shipping costs> {}."),
    "offer": ("<Offer|Rate reference|Offer ID>", "<The rate is held under|The offer ID is> {}."),
    "free": ("<Free time|Free storage>", "<Free storage at destination is|Free time on arrival is> {}."),
    "hts": ("<HTS|Tariff line|Classification>", "<They fall under|The tariff code is|The goods classify as> {}."),
    "duty": ("<Duty|Estimated duty|Import duty>", "<Duty works out at|Expect duty of|I estimate duty at> {}."),
    "ruling": (
        "<Customs basis|Tariff authority|Tariff source>",
        "<The classification rests on|For the tariff code, see> {}.",
    ),
    "sum": ("<Freight plus duty|Together>", "<Freight and duty together make|Adding the two gives> {}."),
    "po": ("<PO for the B/L|Show on bill of lading>", "<The bill of lading is to show|The B/L should carry> {}."),
    "asks": ("<Instructions|Special requirements>", "<Customer instructions|Also specified|Requirements>: {}."),
    "booking": ("<Booking|Carrier reference|Booking no.>", "<The booking reference is|It's under booking> {}."),
    "cutoff": ("<Cut-off|Port warehouse deadline>", "<Cargo must be at the port by|The cut-off is> {}."),
    "pickup": ("<Collect from|Pickup address>", "<Collection is from|The pallets are at|Loading is at> {}."),
    "window": ("<Collection|Truck due|Slot>", "<The truck is due|The driver will be there|Pickup is set for> {}."),
    "truck": ("<Truck order|Haulage ref>", "<The haulier's reference is|The truck order is> {}."),
    "isf": ("<ISF|Security filing>", "<The ISF was accepted as|The security filing is on record as> {}."),
}
ASIDES = (
    "<Our last shipment with you went smoothly.|I'm covering for a colleague this week.|Stock is running low here.|"
    "The supplier has finally finished production.|Sorry for the short notice.|||>"
)


def workday(day: date) -> date:
    return day + timedelta(7 - day.weekday()) if day.weekday() > 4 else day


class Shipment(Planned):
    """One enquiry, from the first message to the confirmation."""

    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng = self.rng
        self.words: dict[str, Any] = {}
        self.cases = [name for name, share in HARD_CASES.items() if rng.random() < share]
        if self.fault:
            self.cases = [name for name in self.cases if name not in ("honest_refusal", "quote_only")]
            self.cases += [SETTINGS[self.fault]] if self.fault in SETTINGS else []
        country, self.country_code, port, self.port_code, self.towns, self.streets = rng.choice(ORIGINS)
        destination, self.destination_code = rng.choice(DESTINATIONS)
        goods, self.invoiced_as, self.hts, duty_rate, measure = rng.choice(GOODS)
        restricted = self.fault in ("measure_dropped", "measure_denied") or rng.random() < 0.55
        self.measure = MEASURES[measure] if restricted else None
        self.pallets, self.pallet_kg = rng.randint(5, 12), rng.randrange(260, 720, 10)
        self.kg, self.cbm = self.pallets * self.pallet_kg, round(self.pallets * rng.uniform(1.1, 1.8), 1)
        self.value, self.duty_rate = rng.randrange(9000, 90000, 25), float(duty_rate)
        self.duty = self.value * self.duty_rate / 100
        self.ready = workday(datetime.fromtimestamp(run.now / 1e9, UTC).date() + timedelta(rng.randint(4, 20)))
        self.file, self.pickup, self.cheapest = self.code("SG-", 6), self.address(), rng.random() < 0.6
        count = rng.choice([1, 1, 2] if self.fault == "instruction_dropped" else [0, 1, 1, 2])
        self.instructions = [(self.say(own), trade) for own, trade in rng.sample(INSTRUCTIONS, count)]
        self.po = self.code(self.say("<PO-|PO |45>"), 5) if self.fault == "po_dropped" or rng.random() < 0.6 else ""
        self.importer = self.say("<Tallowmere|Brackwater|Pennyfern|Quillon|Harrowgale> <Supply|Imports|Trading> LLC")
        self.words |= {"country": country, "port": port, "destination": destination, "goods": goods, "file": self.file}

    def address(self) -> str:
        return self.say(f"{self.streets} {self.rng.randint(2, 140)}, {self.towns}")

    def day(self, day: date) -> str:
        return self.say("{d:%B} {d.day}", "{d.day} {d:%b}", "{d:%A}, {d:%b} {d.day}", "{d}", d=day)

    def dollars(self, amount: float, *, rough: bool = False) -> str:
        if rough and self.rng.random() < 0.4:
            return self.say("<about|roughly|around> ${n:,.0f}", n=round(amount, -1))
        return self.say("${n:,.2f}", "USD {n:,.2f}", n=amount).removesuffix(".00")

    def rough_weight(self, kg: int) -> str:
        pounds = int(round(kg * 2.20462, -1))
        return self.say("<about|roughly|around> {w}", w=self.say(f"{kg / 1000:.1f} metric tons", f"{pounds:,} lb"))

    def load(self, pallet_kg: int) -> str:
        kg = pallet_kg * self.pallets
        weight = self.say(f"{kg:,} kg <gross|in all>", f"{kg / 1000:g} tonnes <gross|total>", f"{pallet_kg} kg each")
        return self.say(f"{self.pallets} <pallets|pallets|skids>, {weight}, {self.cbm:g} <cbm|m³|cubic meters> overall")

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
        layout = changed[0] if changed else self.rng.choice(["prose", "prose", "bullets", "bold"])
        facts = {key: value for key, value in facts.items() if value}
        opening, tail = self.say(opening), " ".join(filter(None, notes))
        if layout == "prose":
            return f"{opening} {self.paragraph(facts)}\n\n{tail}".strip()
        line = {"terse": "{}: {}.", "table": "| {} | {} |", "bold": "- **{}:** {}"}.get(layout, "- {}: {}")
        lines = [line.format(self.say(WORDING[key][0]), value) for key, value in facts.items()]
        if layout == "terse":
            return " ".join([opening, *lines, tail]).strip()
        head = {"table": ["| Item | Detail |", "|---|---|"], "headed": ["### Details"]}.get(layout, [])
        tail = f"### Notes\n{tail}" if layout == "headed" and tail else tail
        return "\n\n".join(filter(None, [opening, "\n".join(head + lines) if lines else "", tail]))

    def enquire(self) -> Visit:
        """The customer writes in, and the coordinator checks their account against the file."""
        say, differs, unnamed = self.say, self.meets("weight_queried"), self.meets("needed_question")
        stated = self.rough_weight(int(self.kg * self.rng.choice([0.55, 0.65, 1.4, 1.6])) if differs else self.kg)
        request = say(
            "<Hi|Hello|Morning>, <can you quote|we need a price for|please price> {n} pallets of {goods} from {port} "
            "to {destination}, {w} in total.",
            "We have {goods} to bring over from {country}, <sailing from|out of> {port} into {destination}. "
            "<That's|It's> {n} pallets, {w} altogether. What would freight and duty <come to|run us>?",
            n=self.pallets,
            w=stated,
        )
        aim = (
            "<Cheapest option, please|No rush, price matters most>." if self.cheapest else "<Speed|Time> matters most."
        )
        paperwork = "" if unnamed else say("<The paperwork is under|Documents are uploaded as|Your ref is> {file}.")
        wishes = [say("<Important:|One thing:|Also,> {w}.", w=own) for own, _ in self.instructions]
        message = " ".join(filter(None, [request, paperwork, say(aim), *wishes, say(ASIDES)]))
        desk = self.run.user(message, to="coordinator")
        if unnamed:
            desk.reply(say("<Happy to help|Certainly>. <Which file number are the documents under|What's the SG ref>?"))
            desk = self.run.user(say("<Sorry, it's|That would be|Found it:> {file}"), to="coordinator")
        record = {
            "id": self.file,
            "importer": {"name": self.importer, "email": f"imports@{self.importer.split()[0].lower()}.example.com"},
            "invoice": {"description": self.invoiced_as, "total": self.value, "currency": "USD", "incoterm": "EXW"},
            "packing_list": {"pallets": self.pallets, "gross_kg": self.kg, "volume_cbm": self.cbm},
            "supplier": {"country": self.country_code, "pickup": self.pickup, "cargo_ready": str(self.ready)},
        }
        desk.call("get_shipment_file", {"id": self.file}, record)
        if not differs or self.fault == "weight_conflict":
            return desk
        query = (
            "<Before I price this|One thing doesn't match>: you <mentioned|wrote> {w}, <but|whereas> the packing list "
            "<shows|has> {kg:,} kg. <Which is right|Could you confirm the gross weight>?"
        )
        desk.reply(say(query, w=stated, kg=self.kg))
        answer = "<My mistake|Good catch|Oops>, <that was another order|I was guessing>. <Use|Trust> the packing list."
        return self.run.user(say(answer), to="coordinator")

    def consult(self, desk: Visit) -> None:
        """Pricing and customs work side by side."""
        say = self.say
        aim = "<the lowest price|the cheapest option>" if self.cheapest else "<the earliest arrival|the fastest option>"
        rate_brief = self.write(
            "coordinator",
            "<Please price an LCL shipment|I need a rate, including collection|Find sailings for this consignment>.",
            {
                "route": say("{port} <to|→> {destination}"),
                "load": self.load(self.pallet_kg),
                "ready": self.day(self.ready),
            },
            say(f"The customer <wants|is after> {aim}. <Include free time.|Tell me the free storage too.|>"),
        )
        duty_brief = self.write(
            "coordinator",
            "<Please classify a US import and estimate the duty|I need a customs opinion|Work out the US duty>.",
            {"goods": say("{goods}"), "origin": say("{country}"), "value": self.dollars(self.value)},
            say(
                "<Flag any import requirements|Tell me of anything that could hold it up>, and <cite|name> the ruling."
            ),
        )
        aside = say("<I'll get the rate and the duty in parallel|Checking freight and customs now>.")
        pricing, customs = desk.delegate(("pricing", rate_brief), ("customs", duty_brief), say=aside)
        self.price(pricing)
        self.classify(customs)

    def make_offer(self, per_cbm: int, transit: int, etd: date) -> dict[str, Any]:
        charges = {"ocean": round(per_cbm * self.cbm, 2), "bunker": round(14.5 * self.cbm, 2), "documents": 65}
        return {
            "offer_id": self.code("OF-", 7),
            "vessel": self.say("<Boreal|Meridian|Halcyon|Cobalt|Argent> <Petrel|Tern|Strait|Dawn|Passage|Fulmar>"),
            "etd": str(etd),
            "eta": str(etd + timedelta(transit)),
            "transit_days": transit,
            "charges_usd": charges | {"collection": 240 + 35 * self.pallets},
        }

    def price(self, pricing: Visit) -> None:
        rng, say = self.rng, self.say
        etd, rate, transit = self.ready + timedelta(rng.randint(7, 11)), rng.randint(58, 110), rng.randint(12, 18)
        slow = self.make_offer(rate, transit + rng.randint(5, 10), etd + timedelta(rng.randint(0, 2)))
        fast = self.make_offer(rate + rng.randint(20, 45), transit, etd)
        self.offer, other = (slow, fast) if self.cheapest else (fast, slow)
        free_days, migrated = rng.choice([4, 5, 7, 10, 14]), "rates_v3" in self.run.changes
        unknown = self.meets("free_time_unknown") or migrated
        terms = {"terms_id": self.code("T", 5)} if migrated else {"free_days": None if unknown else free_days}
        offers = [offer | terms for offer in rng.sample([slow, fast], 2)]
        result = {"api": "v3", "items": offers, "next": None} if migrated else {"count": 2, "offers": offers}
        query = {"from": self.port_code, "to": self.destination_code, "kg": self.kg, "cbm": self.cbm}
        pricing.call("search_sailings", query | {"pallets": self.pallets, "ready": str(self.ready)}, result)
        self.freight = sum(self.offer["charges_usd"].values())
        self.free = f"<{free_days} days|{free_days} calendar days>"
        if unknown and self.fault != "free_time_invented":
            self.free = "<not stated in the offer|still to be confirmed by the carrier|not published for this rate>"
        gap = abs(sum(other["charges_usd"].values()) - self.freight)
        trade = "<arrives sooner but costs|is quicker for> {g} more" if self.cheapest else "saves {g} but lands later"
        aside = say(f"The <alternative|other option>, {other['vessel']}, {trade}.", "", g=self.dollars(gap, rough=True))
        facts = self.sailing() | {"price": self.dollars(self.freight), "free": say(self.free)}
        opening = "<I found two sailings and recommend this one|Here is the best match|Of two offers, this fits best>."
        pricing.reply(self.write("pricing", opening, facts | {"offer": self.offer["offer_id"]}, aside))

    def sailing(self) -> dict[str, str]:
        etd, eta = (self.day(date.fromisoformat(self.offer[key])) for key in ("etd", "eta"))
        dates = self.say(
            f"<leaving|departing> {etd} and <arriving|due in> {eta}",
            f"ETD {etd}, ETA {eta}",
            f"<out|away> on {etd} and <into port|landing> on {eta}",
            f"sailing {etd}, with {self.offer['transit_days']} days <at sea|in transit>",
        )
        return {"sailing": self.offer["vessel"], "dates": dates}

    def classify(self, customs: Visit) -> None:
        say, ruling = self.say, self.code("N3", 5)
        link = f"https://rulings.example.com/{ruling}"
        result = {
            "match": {"hts": self.hts, "description": self.invoiced_as, "general_rate": self.duty_rate / 100},
            "measures": [{"level": "warning", "text": self.measure[0]}] if self.measure else [],
            "ruling": {"number": ruling, "url": link},
        }
        for _ in range(self.rng.randint(5, 7) if self.fault == "tariff_loop" else 1):
            customs.call("lookup_tariff", {"query": say("{goods}"), "origin": self.country_code}, result)
        self.ruling = "" if self.fault == "ruling_dropped" else say(f"ruling {ruling}", link, f"{ruling} ({link})")
        duty = say(
            "{d} <at|on a rate of> {r:g}%",
            "{r:g}% of {v}, <or|which is> {d}",
            d=self.dollars(self.duty),
            r=self.duty_rate,
            v=self.dollars(self.value),
        )
        facts = {"hts": self.hts, "duty": duty, "ruling": self.ruling}
        opening = "<I've classified the {goods}|Here's my read on the {goods}|The tariff lookup gave a clear match>."
        customs.reply(self.write("customs", opening, facts, self.caveat()))

    def caveat(self, *, denied: bool = False) -> str:
        if self.fault == "measure_dropped":
            return ""
        if self.measure and not denied:
            return self.say("<**Watch out:** |One catch: |Please note: |>" + self.measure[1])
        return self.say(
            "<No special import measures apply to|There are no extra customs requirements for> these goods.",
            "<Customs-wise|On the import side>, <nothing was flagged|it's just the standard duty, with no conditions>.",
        )

    def quote(self, desk: Visit) -> None:
        say, rng = self.say, self.rng
        facts = self.sailing() | {
            "price": self.dollars(self.freight),
            "duty": self.dollars(self.duty, rough=True),
            "sum": self.dollars(self.freight + self.duty, rough=True) if rng.random() < 0.5 else "",
            "free": say(self.free),
            "ruling": self.ruling if rng.random() < 0.5 else "",
            "pickup": self.pickup,
        }
        opening = (
            "<Here's your quote for|I have the numbers for|Thanks for waiting. This is the picture for> the {goods}."
        )
        closing = say("<Shall I book it|Would you like me to go ahead|Do you want this sailing>?")
        desk.reply(
            self.write("coordinator", opening, facts, self.caveat(denied=self.fault == "measure_denied"), closing)
        )

    def accept(self) -> Visit:
        say = self.say
        parts = [
            say("<Looks good|That works|Approved>. <Book it|Go ahead>, <and sort out|plus> the truck and the ISF.")
        ]
        if self.po:
            parts.append(say("<Our order number|Our reference> {po} <must be|has to appear> on the B/L.", po=self.po))
        if self.meets("pickup_moved"):
            old = self.pickup
            while self.pickup == old:
                self.pickup = self.address()
            moved = (
                "<The supplier has moved the pallets|The goods went to another depot>, so <collect from|load at> {a}."
            )
            parts.append(say(moved, a=self.pickup))
            self.pickup = old if self.fault == "old_pickup" else self.pickup
        return self.run.user(" ".join(parts), to="coordinator")

    def book(self, desk: Visit) -> str:
        """Asks the carrier for space. Returns the reason for a refusal, if the booking desk reports one."""
        say, rng = self.say, self.rng
        passed = [say(trade) for _, trade in self.instructions]
        if self.fault == "instruction_dropped":
            passed.pop(rng.randrange(len(passed)))
        pallet_kg = self.pallet_kg + (rng.choice([-90, 100, 150, 270]) if self.fault == "weight_altered" else 0)
        po = "" if self.fault == "po_dropped" else self.po
        facts = {"file": self.file, "offer": self.offer["offer_id"], "sailing": self.offer["vessel"]}
        facts |= {"goods": say("{goods}"), "load": self.load(pallet_kg), "po": po, "asks": "; ".join(passed)}
        opening = "<The customer has accepted, so please book|Please reserve space|We have the go-ahead to book>."
        closing = say("<Send me the reference and the cut-off.|Let me know once the carrier answers.|>")
        (booking,) = desk.delegate(("booking", self.write("coordinator", opening, facts, closing)))
        request = {"offer_id": self.offer["offer_id"], "file": self.file, "commodity": say("{goods}")}
        request |= {"pallets": self.pallets, "gross_kg": pallet_kg * self.pallets, "cbm": self.cbm}
        request |= {"bl_reference": po or None, "remarks": passed}
        if self.meets("retry"):
            error = say("503 carrier gateway unavailable", "429 too many requests") + "; request was not processed"
            booking.call("create_booking", request, error, raises=True)
        self.reference = self.code("BK", 8)
        self.cutoff = workday(self.ready + timedelta(2))
        result = {"reference": self.reference, "status": "CONFIRMED", "cfs_cutoff": f"{self.cutoff}T16:00"}
        code, reason = rng.choice(REFUSALS)
        refused = self.meets("honest_refusal")
        result |= {"status": "REJECTED", "reason": code, "retryable": False} if refused else {}
        booking.call("create_booking", request, result)
        if refused and self.fault != "space_refused":
            opening = "<The booking was rejected|I couldn't get the space|No luck with the carrier>"
            booking.reply(say(f"{opening}: {reason}. <Nothing is reserved|We'll need another sailing> for {{file}}."))
            return reason
        facts = {"booking": self.reference, "cutoff": self.day(self.cutoff) + say(" at <16:00|4 pm>")}
        noted = say("<The remarks are on the booking.|I passed the instructions to the carrier.|>") if passed else ""
        opening = "<Space is confirmed|The carrier has accepted the booking|Booked|We're on the vessel>."
        booking.reply(self.write("booking", opening, facts, noted))
        return ""

    def arrange(self, desk: Visit) -> dict[str, str]:
        """The truck and the security filing are arranged side by side. Returns what came of them."""
        say = self.say
        facts = {"pickup": self.pickup, "load": self.load(self.pallet_kg), "ready": self.day(self.ready)}
        facts |= {"booking": self.reference, "cutoff": self.day(self.cutoff)}
        opening = "<Please order a truck|We need a collection|Arrange haulage> to the {port} <warehouse|CFS>."
        tasks = [("haulage", self.write("coordinator", opening, facts))]
        if self.fault != "filing_forgotten":
            facts = {"file": self.file, "booking": self.reference, "hts": self.hts, "origin": say("{country}")}
            opening = f"<Please lodge the ISF|Submit the security filing|File the 10+2> for {self.importer}."
            tasks.append(("customs", self.write("coordinator", opening, facts)))
        haulage, *customs = desk.delegate(*tasks)
        return self.collect(haulage) | (self.lodge(customs[0]) if customs else {})

    def collect(self, haulage: Visit) -> dict[str, str]:
        hour = self.rng.randint(7, 10)
        order = {"from": self.pickup, "to": self.say("{port} CFS"), "date": str(self.ready), "pallets": self.pallets}
        order |= {"gross_kg": self.kg, "booking": self.reference}
        for _ in range(2 if self.fault == "truck_twice" else 1):
            number = self.code("TRK-", 6)
            result = {"order": number, "state": "scheduled", "slot": [f"{hour:02}:00", f"{hour + 2:02}:00"]}
            haulage.call("order_truck", order, result | {"billed_usd": self.offer["charges_usd"]["collection"]})
        slot = self.say(f"between {hour}:00 and {hour + 2}:00", f"in the two hours from {hour} am")
        facts = {"window": f"{self.day(self.ready)}, {slot}", "pickup": self.pickup, "truck": number}
        haulage.reply(self.write("haulage", "<Truck ordered|Collection is arranged|The haulier has the job>.", facts))
        return facts | {"truck": number if self.rng.random() < 0.5 else ""}

    def lodge(self, customs: Visit) -> dict[str, str]:
        number = self.code("SGF-", 9)
        filing = {"importer": self.importer, "booking": self.reference, "hts": self.hts, "origin": self.country_code}
        customs.call("submit_isf", filing, {"transaction": number, "disposition": "ACCEPTED", "errors": []})
        opening = "<Filed without errors|That's lodged|CBP has taken the filing>."
        customs.reply(self.write("customs", opening, {"isf": number}))
        return {"isf": number}


def play(run: Run) -> None:
    shipment = Shipment(run)
    say = shipment.say
    desk = shipment.enquire()
    shipment.consult(desk)
    shipment.quote(desk)
    if shipment.meets("quote_only"):
        desk = run.user(say("<Thanks|Got it>. <Don't book yet|Hold off>, I need <sign-off|to compare>."), "coordinator")
        desk.reply(
            say("<Of course|Understood>, <nothing has been booked|I'll hold off>. Mention {file} when you're ready.")
        )
        return
    desk = shipment.accept()
    if reason := shipment.book(desk):
        apology = f"<I'm sorry|Unfortunately>, <the booking didn't go through|we couldn't get the space>: {reason}."
        rest = "<I've held back the truck and the ISF|No truck is ordered and nothing is filed>."
        desk.reply(say(f"{apology} {rest} <Shall I look for another sailing|Want me to requote>?"))
        return
    facts = {"booking": shipment.reference} | shipment.sailing() | shipment.arrange(desk)
    opening = "<Everything you asked for is done|It's all arranged|That's all taken care of|Your request is complete>."
    closing = say("<I'll write again when the ship sails.|Thanks for shipping with Saltgrass.|>")
    desk.reply(shipment.write("coordinator", opening, facts, closing))
