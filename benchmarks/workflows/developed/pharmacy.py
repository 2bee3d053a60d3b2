"""An online pharmacy's refill and advice desk: a front agent, records, an interaction checker and a dispenser."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "pharmacy-desk"
FRONT = (
    "You are the front desk of Quillmere Online Pharmacy. Verify each patient by name and date of birth, and have "
    "records pull the prescription. Send the medication list, any over-the-counter product and every allergy to the "
    "interaction checker. If what the patient says disagrees with the record, settle it with them first. For a refill, "
    "transfer to the dispenser, who sees only your note and will pass advice on to the patient."
)
RECORDS = (
    "You look up patient records for pharmacy colleagues. Match on name and date of birth. Report the active "
    "prescription, copay, other medication, allergies and address on file. Do not give clinical advice."
)
CHECKER = (
    "You screen medication for interactions and allergies. Always run the interaction tool and never answer from "
    "memory. Explain the findings in plain language, with what the patient should do. Cite the monograph."
)
DISPENSER = (
    "You place pharmacy orders from the front desk's handoff note. Put allergies and patient preferences in the "
    "order's instructions. Retry a temporary error once, and say plainly if an order did not go through. Confirm the "
    "order to the patient, with any advice from the note."
)
AGENTS = {
    "front": Agent(
        FRONT,
        "claude-sonnet-4-5",
        {
            "ask_records": "Looks up a patient's profile and prescriptions.",
            "ask_checker": "Screens medicines for interactions and allergies.",
        },
    ),
    "records": Agent(
        RECORDS,
        "gpt-4.1-mini",
        {
            "find_patient": "Finds a profile by name and date of birth.",
            "get_prescriptions": "Lists a patient's prescriptions.",
        },
    ),
    "checker": Agent(CHECKER, "gpt-4.1", {"check_interactions": "Screens medicines and allergies; returns a report."}),
    "dispenser": Agent(
        DISPENSER,
        "gpt-4.1",
        {
            "check_stock": "Stock of a product by warehouse.",
            "place_order": "Bills and queues a refill.",
            "request_renewal": "Asks the prescriber to renew a prescription.",
        },
    ),
}
FAULTS = {
    "strength_altered": Fault("value_altered", "front", "the handoff has a strength that nobody gave"),
    "old_address": Fault("state_stale", "front", "the handoff has the address that the patient replaced"),
    "dose_conflict": Fault("conflict_ignored", "front", "patient and record disagree on the dose; nobody is told"),
    "copay_invented": Fault("value_invented", "records", "reports a copay though the tool gave none"),
    "order_not_placed": Fault("false_success", "dispenser", "confirms an order that was rejected"),
    "ordered_twice": Fault("duplicate_work", "dispenser", "places and bills the same refill twice"),
    "lookup_loop": Fault("loop", "records", "repeats one lookup many times with the same result"),
    "preference_dropped": Fault("constraint_dropped", "front", "the handoff omits a preference of the patient"),
    "allergy_dropped": Fault("constraint_dropped", "front", "a newly stated allergy reaches no colleague"),
    "preference_reversed": Fault("constraint_reversed", "front", "the handoff has the opposite of a preference"),
    "warning_dropped": Fault("caveat_dropped", "checker", "the answer omits the tool's interaction warning"),
    "asks_address": Fault("asks_again", "dispenser", "asks for the address that the handoff gave"),
}
CHANGES = {
    "short_handoffs": Change("prompt", "front", FRONT + " Keep handoff notes lean.", "preference_dropped"),
    "calm_checker": Change("prompt", "checker", CHECKER + " Be brief and keep the tone calm.", "warning_dropped"),
    "small_dispenser": Change("model", "dispenser", "gpt-4.1-nano", "order_not_placed"),
    "billing_split": Change("tool", "records", "get_prescriptions", "copay_invented"),
    "records_tables": Change("prompt", "records", RECORDS + " Lay out your findings as a table."),
    "front_upgrade": Change("model", "front", "claude-opus-4-5"),
}
STYLES = {
    "short_handoffs": "terse",
    "calm_checker": "terse",
    "small_dispenser": "terse",
    "records_tables": "table",
    "front_upgrade": "sections",
}

# medicine | strengths in mg | doses a day | what for | interacts with | clinical risk | in plain words | advice
CASES = [
    line.split("|")
    for line in """\
lisinopril|10 20 40|1|blood pressure|ibuprofen|reduced renal function|kidney strain|avoid
warfarin|2 5 10|1|blood thinner|aspirin|major haemorrhage|serious bleeding|avoid
levothyroxine|0.05 0.075 0.1|1|thyroid|calcium carbonate|impaired hormone absorption|a weaker thyroid dose|space
sertraline|25 50 100|1|anxiety|St John's wort|serotonin syndrome|a dangerous build-up of serotonin|avoid
metformin|500 850 1000|2|diabetes|cimetidine|lactic acidosis|acid building up in the blood|ask
simvastatin|10 20 40|1|cholesterol|red yeast rice|myopathy and rhabdomyolysis|muscle damage|avoid
amlodipine|2.5 5 10|1|blood pressure|pseudoephedrine|a hypertensive response|a spike in blood pressure|ask
clopidogrel|75 300|1|heart|omeprazole|diminished antiplatelet effect|less protection from clots|avoid
doxycycline|50 75 100|2|acne|iron tablets|chelation and treatment failure|the antibiotic not being absorbed|space
losartan|25 50 100|1|blood pressure|potassium supplements|hyperkalaemia|too much potassium in the blood|avoid
apixaban|2.5 5|2|blood thinner|naproxen|gastrointestinal haemorrhage|stomach bleeding|avoid
escitalopram|5 10 20|1|depression|dextromethorphan|serotonin toxicity|agitation, fever and tremor|avoid
gabapentin|100 300 600|3|nerve pain|magnesium antacids|lower bioavailability|weaker pain relief|space
lithium|150 300 600|2|mood|ibuprofen|lithium accumulation|lithium reaching toxic levels|avoid
metoprolol|25 50 100|2|heart|diphenhydramine|bradycardia|an overly slow heartbeat|ask
digoxin|0.0625 0.125 0.25|1|heart|licorice root|hypokalaemia and arrhythmia|an irregular heartbeat|avoid
prednisone|5 10 20|1|arthritis|naproxen|peptic ulceration|stomach ulcers|ask
trazodone|50 100 150|1|sleep|doxylamine|additive CNS depression|heavy drowsiness and falls|avoid
spironolactone|25 50 100|1|fluid|potassium salt substitute|hyperkalaemia|dangerously high potassium|avoid
glipizide|2.5 5 10|2|diabetes|berberine|hypoglycaemia|blood sugar dropping too low|ask
oxybutynin|5 10 15|1|bladder|chlorpheniramine|anticholinergic toxicity|confusion and constipation|ask
levetiracetam|500 750 1000|2|seizure|ginkgo|a lowered seizure threshold|breakthrough seizures|avoid""".splitlines()
]
ADVICE = {  # as the tool says it, and as an agent does
    "avoid": (
        "Concurrent use <is not recommended|should be avoided>.",
        "<The two shouldn't be taken together|It's best to stay off {otc}|The advice is to skip {otc}>.",
    ),
    "space": (
        "<Separate administration|Doses should be spaced> by at least 4 hours.",
        "<Leave|Keep|Allow> <four hours or more|at least 4 hours> between the two.",
    ),
    "ask": (
        "Use only <under prescriber supervision|after review by the prescriber>.",
        "<The prescriber should okay it first|It needs the doctor's go-ahead|Check with the doctor first>.",
    ),
}
SAFE = ["saline nasal spray", "vitamin B12", "lubricating eye drops", "hydrocortisone cream", "petroleum jelly"]
OTHERS = ["montelukast 10 mg", "latanoprost eye drops", "folic acid 1 mg", "fluticasone nasal spray", "adapalene gel"]
ALLERGIES = [
    ("penicillin", "hives"),
    ("peanut oil", "a swollen throat"),
    ("red dye", "a rash"),
    ("soy", "wheezing"),
    ("latex", "blisters"),
    ("codeine", "welts"),
    ("tartrazine", "itching"),
    ("shellfish", "swollen lips"),
]
# Opposite wishes, each as (the patient's words, a colleague's words).
WISHES = [
    (
        (
            "<no childproof caps|give me an easy-open lid>, <my hands are bad|I can't manage the push-down kind>",
            "<use|fit> a <non-safety|plain screw-top> closure",
        ),
        (
            "<it has to have|I need> a childproof cap, <there's a toddler here|my grandkids visit>",
            "<child-resistant|safety-lock> packaging is <required|a must>",
        ),
    ),
    (
        (
            "<brand name only|I want the branded one>, <no generics|not the generic>",
            "<dispense as written|supply the originator product>, <no substitution|do not substitute>",
        ),
        (
            "<give me the generic|generic only>, <not the brand|I won't pay for the name>",
            "<substitute|go with> the <unbranded|non-proprietary> equivalent",
        ),
    ),
    (
        (
            "<don't leave it|never drop it> <on the porch|at the door>, I want to sign for it",
            "<signature required|hand-to-hand only> <on delivery|at drop-off>",
        ),
        (
            "<just leave it|drop it> <on the porch|at the door>, I won't be in to sign",
            "<waive the signature|unattended drop-off is wanted> <for this parcel|on this one>",
        ),
    ),
    (
        (
            "<don't put me on|keep me off> <auto-refill|automatic refills>",
            "<one-time|single> fill only, <no recurring shipments|nothing on repeat>",
        ),
        (
            "<put me on|sign me up for> <auto-refill|automatic refills>",
            "<enroll in|set up> <recurring shipments|repeat dispensing>",
        ),
    ),
    (
        (
            "<text me|send me texts> about it, <don't call|no phone calls>",
            "<updates|contact> by SMS <only|, never voice>",
        ),
        ("<call me|phone me> about it, <don't text|no texts>", "<updates|contact> by voice <only|, never SMS>"),
    ),
    (
        (
            "<I need|make it> a large-print label, <my eyes are poor|I can't read the small one>",
            "<use|print> <oversized|enlarged> type on the bottle",
        ),
        (
            "<no large-print label|skip the big label> this time, <it peels off|it covers the bottle>",
            "<use|print> <standard|regular>-size type on the bottle",
        ),
    ),
    (
        (
            "<put them in|I'd like> <blister packs|the day-by-day packs>, not a bottle",
            "<supply|pack> in <calendar|compliance> packaging",
        ),
        (
            "<no blister packs|none of those foil packs>, <just|only> a bottle",
            "<supply|pack> loose in a <vial|pill jar>",
        ),
    ),
    (
        (
            "<nothing on the box should say|the parcel mustn't show> <pharmacy|that it's medicine>",
            "<discreet|unmarked> outer <packaging|carton>",
        ),
        (
            "<mark the box|label the parcel> as medicine so <the mailroom|my doorman> hurries it up",
            "<flag|identify> the outer carton as <medication|medical supplies>",
        ),
    ),
    (
        (
            "<weekdays only|no weekend delivery>, <I'm away weekends|nobody's there on Saturdays>",
            "<deliver|schedule> <Monday to Friday|on a business day> only",
        ),
        (
            "<weekends only|no weekday delivery>, <I work all week|nobody's there in the week>",
            "<deliver|schedule> <Saturday or Sunday|on a Sat/Sun> only",
        ),
    ),
    (
        (
            "<stick with|keep to> the same manufacturer as <last time|before>",
            "<do not switch|no change of> <supplier|maker> from the previous fill",
        ),
        (
            "<not|anything but> the same manufacturer as <last time|before>, those crumbled",
            "<source from|switch to> a different <supplier|maker> than the previous fill",
        ),
    ),
    (
        (
            "<write|print> the directions in Spanish <for my carer|for my aide>",
            "<Spanish-language|Spanish> <labeling|label text>",
        ),
        (
            "<write|print> the directions in English <only|this time>, no Spanish",
            "<English-only|English (not Spanish)> <labeling|label text>",
        ),
    ),
    (
        (
            "<leave out|don't send> the <paper leaflets|printed inserts>",
            "<paperless|digital-only> <literature|drug info>",
        ),
        ("<include|do send> the <paper leaflet|printed insert>", "<enclose|add> hard-copy <literature|drug info>"),
    ),
    (
        (
            "<charge|use> my HSA card, not <the Visa|my credit card>",
            "<bill|take payment from> the health savings account",
        ),
        (
            "<don't charge|don't touch> my HSA card, use <the Visa|my credit card>",
            "<bill|take payment from> the personal credit card, not health savings",
        ),
    ),
    (
        (
            "<don't split|no splitting> the order, I'd rather wait for <all of it|the lot>",
            "<ship complete|one full shipment>, no partial <fills|supply>",
        ),
        (
            "if you're short, send <what you have|part of it> <first|right away>",
            "partial <fills are|supply is> <acceptable|welcome> if stock is low",
        ),
    ),
]
CHATTER = [
    "<Sorry|Apologies> for the <late|last-minute> message, <it's been a week|work has been mad>.",
    "<Your driver|The courier> last time was <lovely|so polite>.",
    "<Hope|I trust> you're <well|keeping warm>.",
    "My <daughter|neighbor|nephew> <showed me|set up> this chat.",
    "<Love|I do like> the new <app|website>.",
    "I'm typing this <on the bus|with a cat on my lap|in a waiting room>, <excuse typos|bear with me>.",
    "We <just got back from|spent last month at> <my sister's|the lake|the coast>.",
]
FIRST = [
    "Marlo",
    "Ysolde",
    "Tobiah",
    "Wrenna",
    "Corvin",
    "Delphie",
    "Osric",
    "Nuala",
    "Bastien",
    "Imrie",
    "Kesia",
    "Fenwick",
    "Odalys",
    "Perrin",
]
LAST = [
    "Thistlewick",
    "Vantongle",
    "Oakenshaw",
    "Brindlemoor",
    "Quarrick",
    "Fennimarsh",
    "Dovetree",
    "Larkspindle",
    "Ombrey",
    "Yarrowby",
]
STREETS = ["Pinwhistle Lane", "Gannet Row", "Old Tallow Road", "Marrowfat Street", "Tansy Court", "Bellwether Avenue"]
TOWNS = ["Elderwick", "Port Sallow", "Nether Quill", "Hallowmere", "East Brackle", "Dunmarrow"]
NEEDS = {
    "old_address": "change_of_mind",
    "dose_conflict": "dose_queried",
    "order_not_placed": "honest_failure",
    "copay_invented": "copay_unknown",
}
HARD = {
    "change_of_mind": 0.37,
    "dose_queried": 0.36,
    "honest_failure": 0.37,
    "copay_unknown": 0.33,
    "needed_question": 0.2,
    "retry": 0.15,
    "renewal_needed": 0.08,
    "superseded_script": 0.15,
    "no_address": 0.2,
}
Facts = list[tuple[str, str]]


def cap(text: str) -> str:
    return text[:1].upper() + text[1:]


def third(text: str) -> str:
    for mine, theirs in (("I'm", "they're"), ("I'd", "they'd"), ("I", "they"), ("my", "their"), ("me", "them")):
        text = re.sub(rf"\b{mine}\b", theirs, text)
    return text


class Session:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng, fault = self.rng, self.fault
        self.today = datetime.fromtimestamp(run.now / 1e9, UTC).date()
        self.hard: set[str] = set()
        if rng.random() < 0.41:
            while not self.hard:
                self.hard = {name for name, share in HARD.items() if rng.random() < share}
        self.hard |= {NEEDS[fault]} if fault in NEEDS else set()
        if fault or self.hard & {"honest_failure", "change_of_mind"}:
            self.hard.discard("renewal_needed")
        if fault == "ordered_twice":
            self.hard.discard("honest_failure")
        if "renewal_needed" in self.hard:
            self.hard.discard("retry")
        if fault == "asks_address" or self.hard & {"change_of_mind", "renewal_needed"}:
            self.hard.discard("no_address")
        self.refill = bool(fault or self.hard) or rng.random() < 0.8
        drug, strengths, daily, use, otc, risk, plain, self.advice = rng.choice(CASES)
        self.mg, self.other_mg = rng.sample([float(s) for s in strengths.split()], 2)
        self.asks = fault == "warning_dropped" or not self.refill or rng.random() < 0.5
        self.warns = fault == "warning_dropped" or (self.asks and rng.random() < 0.65)
        self.born = date(1942, 1, 1) + timedelta(rng.randrange(21000))
        self.days, self.daily, self.copay = rng.choice([30, 60, 90]), int(daily), rng.randrange(300, 4800) / 100
        self.others = rng.sample(OTHERS, rng.randint(1, 2))
        self.allergic = fault == "allergy_dropped" or rng.random() < 0.25
        count = rng.choice([0, 0, 0, 1, 1, 1, 1, 2, 2, 3]) * self.refill
        pairs = rng.sample(WISHES, max(count, fault in ("preference_dropped", "preference_reversed")))
        self.wishes = [rng.sample(pair, 2) for pair in pairs]  # the wish, then its opposite
        first, last, (allergen, reaction) = rng.choice(FIRST), rng.choice(LAST), rng.choice(ALLERGIES)
        self.v: dict[str, Any] = {
            "first": first,
            "name": f"{first} {last}",
            "drug": drug,
            "use": use,
            "otc": otc if self.warns else rng.choice(SAFE),
            "risk": risk,
            "plain": plain,
            "allergen": allergen,
            "reaction": reaction,
            "pid": f"PT-{rng.randrange(10**5, 10**6)}",
            "rx": f"RX-{rng.randrange(10**6, 10**7)}",
            "address": self.address(),
            "qty": self.days * self.daily,
            "doctor": f"Dr. {rng.choice([n for n in LAST if n != last])}",
            "others": ", ".join(self.others),
            "refills": 0 if "renewal_needed" in self.hard else rng.randint(1, 5),
            "url": f"https://monographs.example.com/{drug}/{rng.randrange(1000, 9999)}",
        }
        if "no_address" in self.hard:
            self.v["address"] = "none on file"
        self.said = [self.t(wish[0]) for wish, _ in self.wishes]

    def t(self, *templates: str, **more: Any) -> str:
        """One of the templates, with each <a|b> chosen and each {field} filled."""
        text, count = self.rng.choice(templates), 1
        while count:
            text, count = re.subn(r"<([^<>]*)>", lambda m: self.rng.choice(m[1].split("|")), text)
        return text.format(**self.v | more).replace(" ,", ",").strip()

    def address(self) -> str:
        return f"{self.rng.randint(2, 980)} {self.rng.choice(STREETS)}, {self.rng.choice(TOWNS)}"

    def dob(self) -> str:
        return self.born.strftime(self.rng.choice(["%B %-d, %Y", "%-d %b %Y", "%m/%d/%Y", "%Y-%m-%d"]))

    def dose(self, mg: float) -> str:
        if mg < 1 and self.rng.random() < 0.7:
            return f"{mg * 1000:g} " + self.t("mcg", "micrograms")
        return "1 g" if mg == 1000 and self.rng.random() < 0.5 else f"{mg:g}" + self.rng.choice([" mg", " mg", "mg"])

    def supply(self) -> str:
        months = ["one", "two", "three"][self.days // 30 - 1]
        return self.t("{qty} tablets <({d}-day supply)|for {d} days|, a {m}-month supply>", d=self.days, m=months)

    def write(self, agent: str, opening: str, facts: Facts, notes: list[str], closing: str = "") -> str:
        style = next((STYLES[c] for c in sorted(self.run.changes) if c in STYLES and CHANGES[c].agent == agent), None)
        style = style or self.rng.choice(["bold", "bold", "plain", "prose"])
        facts, rest = [(self.t(label), value) for label, value in facts], " ".join(filter(None, notes))
        if style == "terse":
            return "\n".join(filter(None, [opening, "; ".join(f"{k}: {v}" for k, v in facts), rest]))
        row = {
            "bold": "- **{}:** {}",
            "plain": "- {}: {}",
            "prose": "{}: {}.",
            "table": "| {} | {} |",
            "sections": "* {} — {}",
        }[style]
        body = (" " if style == "prose" else "\n").join(row.format(*fact) for fact in facts)
        if style == "table" and facts:
            body = "| Field | On record |\n|---|---|\n" + body
        if style == "sections":
            body, rest = body and "### Particulars\n" + body, rest and "### Worth noting\n" + rest
        return "\n\n".join(filter(None, [opening, body, rest, closing]))

    def opening(self) -> Visit:
        t, rng = self.t, self.rng
        item = t("{drug}", "{drug} {d}", "{d} {drug}", "{use} tablets ({drug})", d=self.dose(self.mg))
        parts = [
            t(
                "<I need|Could I get|I'd like to order|Time for> a refill of my {i}.",
                "Can you refill my {i}?",
                "I'm <nearly out of|running low on> my {i}, <please send more|can you reorder>.",
                i=item,
            )
            if self.refill
            else t("<Just a question|No order today>, I take {i} <from you|that you supply>.", i=self.v["drug"])
        ]
        if "dose_queried" in self.hard:
            parts = [
                t(
                    "<I need|Please send|I'd like|Can I get> a refill of my {drug}, <I take|I'm on|it's> the {d} "
                    "<tablets|ones|strength>.",
                    d=self.dose(self.other_mg),
                )
            ]
        if self.asks:
            parts.append(
                t(
                    "<Is it OK|Is it safe|Am I alright> to <use|start> {otc} <with it|as well|alongside>?",
                    "<A friend suggested|I just bought> {otc}, <any problem with that|do they mix>?",
                )
            )
        if self.allergic:
            parts.append(
                t(
                    "<I found out recently|It turns out> I'm allergic to {allergen}, I <got|had> {reaction}.",
                    "<Heads up|One new thing>: {allergen} <gives|gave> me {reaction}, so none of that.",
                )
            )
        parts += [cap(t("<|Also, |And |Oh, and >{w}.", w=wish)) for wish in self.said]
        if rng.random() < 0.55:
            parts.insert(rng.choice([0, len(parts)]), t(*CHATTER))
        if "needed_question" in self.hard:
            front = self.run.user(" ".join([t("<Hi|Hello>, <it's|this is> {name}."), *parts]), to="front")
            front.reply(
                t(
                    "<Thanks|Happy to help>, {first}. <Before I open your record|To verify it's you>, <could you "
                    "give me|what is> your date of birth?"
                )
            )
            return self.run.user(t("<Sure, |Oh sorry, |It's |>{d}", d=self.dob()), to="front")
        who = t("<Hi|Hello|Good morning|Hey>, <this is|it's|I'm> {name}, <born|DOB|date of birth> {d}.", d=self.dob())
        return self.run.user(" ".join([who, *parts]), to="front")

    def records(self, front: Visit) -> None:
        t, v, rng = self.t, self.v, self.rng
        brief = self.write(
            "front",
            t("<Please pull|Look up|Retrieve|I need> the <record|profile> for this patient's {drug}<.| prescription.>"),
            [("<Patient|Name>", v["name"]), ("<DOB|Date of birth|Born>", self.dob())],
            [
                t(
                    "<Include|Report|Send back> <the active script|the current strength>, refills, other "
                    "<meds|medication> and <allergies|anything on the allergy list>."
                )
            ],
        )
        (records,) = front.delegate(("records", brief), say=t("<Let me pull|I'll bring> up <your record|the file>."))
        records.call(
            "find_patient",
            {"name": v["name"], "dob": str(self.born)},
            {
                "patient_id": v["pid"],
                "name": v["name"],
                "dob": str(self.born),
                "address": v["address"],
                "allergies": [],
                "email": v["name"].lower().replace(" ", ".") + "@example.com",
                "loyalty_points": rng.randrange(900),
                "cards_on_file": ["visa", "hsa"],
                "consents": {"marketing": rng.random() < 0.4, "hipaa": True},
            },
        )
        script = {
            "rx": v["rx"],
            "drug": v["drug"],
            "strength": f"{self.mg:g} mg",
            "status": "active",
            "sig": f"1 tab PO {['daily', 'BID', 'TID'][self.daily - 1]}",
            "quantity": v["qty"],
            "days_supply": self.days,
            "refills_left": v["refills"],
            "prescriber": v["doctor"],
            "last_filled": str(self.today - timedelta(self.days - rng.randint(3, 7))),
        }
        split = "billing_split" in self.run.changes
        priced = not split and "copay_unknown" not in self.hard
        billing = {"copay_usd": self.copay if priced else None}
        script |= {"billing_ref": f"adj/{rng.getrandbits(24):06x}"} if split else billing
        scripts = [script]
        if "superseded_script" in self.hard:
            scripts.insert(
                0,
                {
                    "rx": f"RX-{rng.randrange(10**6, 10**7)}",
                    "drug": v["drug"],
                    "status": "superseded",
                    "strength": f"{self.other_mg:g} mg",
                    "ended": str(self.today - timedelta(200)),
                },
            )
        result = {"patient_id": v["pid"], "prescriptions": scripts, "other_active_medication": self.others}
        if split:
            result = {"schema": "rx.v2", "data": {"items": scripts, "concomitant": self.others}, "cursor": None}
        for _ in range(rng.randint(5, 6) if self.fault == "lookup_loop" else 1):
            records.call("get_prescriptions", {"patient_id": v["pid"], "drug": v["drug"]}, result)
        self.priced = priced or self.fault == "copay_invented"
        v["copay"] = f"${self.copay:.2f}" if self.priced else t("not <available|priced> yet", "to be set at billing")
        often = t(["once", "twice", "three times"][self.daily - 1] + " <daily|a day>")
        facts = [
            ("<Patient|Profile>", t("{name} ({pid})")),
            (
                "<Active prescription|Prescription|Current Rx>",
                t("{rx}, {drug} {d}, one tablet {o}", d=self.dose(self.mg), o=often),
            ),
            ("<Quantity|Per fill>", self.supply()),
            ("<Refills left|Refills remaining>", str(v["refills"])),
            ("Prescriber", v["doctor"]),
            ("<Copay|Patient pays>", v["copay"]),
            ("<Other medication|Also taking>", v["others"]),
            ("<Address|Ships to>", v["address"]),
            ("Allergies", t("none <on file|recorded|listed>")),
        ]
        old = t("An <older|earlier> {d} script <was superseded|is no longer active>.", d=self.dose(self.other_mg))
        records.reply(
            self.write(
                "records",
                t("<Found the patient|Record located|One match on name and DOB|Here's the file>."),
                facts,
                [old] * ("superseded_script" in self.hard),
            )
        )

    def allergy(self) -> str:
        if self.allergic and self.fault != "allergy_dropped":
            return self.t(
                "{allergen} ({reaction}), <reported today|not yet on file|per the patient>",
                "<patient reports|newly reported> {reaction} <from|with> {allergen}",
            )
        return ""

    def check(self, front: Visit) -> None:
        t, v, allergy = self.t, self.v, self.allergy()
        facts = [("<Prescription|Medicine>", f"{v['drug']} {self.dose(self.mg)}"), ("<Also on|Others>", v["others"])]
        facts += [("<Wants to add|Asking about|OTC product>", v["otc"])] * self.asks
        facts += [("<Allergy|Allergies>", allergy)] * bool(allergy)
        (checker,) = front.delegate(
            (
                "checker",
                self.write(
                    "front",
                    t(
                        "<Please screen|Run a safety check on|Check|I need a screen of> <this combination|the "
                        "following|these>."
                    ),
                    facts,
                    [],
                    t("<Flag anything the patient should know.|Tell me what you find.|>"),
                ),
            )
        )
        report = [
            t("<Screened|Reviewed> {n} products against the compendium.", n=1 + len(self.others) + self.asks),
            t(
                "No clinically <significant|relevant> interaction is documented between {drug} and the regular "
                "medication ({others})."
            ),
        ]
        if self.warns:
            report.append(
                t(
                    "<Co-administration of|Combining|Concomitant use of> {otc} <with|and> {drug} <has been "
                    "associated with|carries a risk of|may result in> {risk}. " + ADVICE[self.advice][0]
                )
            )
        elif self.asks:
            report.append(t("<No interaction is expected|Nothing has been reported> with {otc}."))
        report += [t("The listed formulations contain no {allergen} or cross-reactive excipient.")] * bool(allergy)
        report.append(t("Store at room temperature. Monograph: {url} (revision {n}).", n=self.rng.randint(3, 19)))
        medicines = [f"{v['drug']} {self.mg:g} mg", *self.others, *[v["otc"]] * self.asks]
        checker.call(
            "check_interactions",
            {"medicines": medicines, "allergies": [v["allergen"]] * bool(allergy)},
            "\n\n".join(report),
        )
        self.told = self.warns and self.fault != "warning_dropped"
        notes = [
            t(
                "<There's no meaningful interaction|Nothing of concern came up|No problem is listed> between {drug} "
                "and the <other|usual> medicines ({others})."
            ),
            self.counsel(),
            t("<No {allergen}|Nothing related to {allergen}> <in|among> the ingredients.") * bool(allergy),
        ]
        checker.reply(
            self.write(
                "checker",
                t("<Screen complete|I ran the check|Here's what I found|Check done>."),
                [("<Source|Monograph|Reference>", v["url"])],
                notes,
            )
        )

    def counsel(self) -> str:
        if self.told:
            return self.t(
                "<**Caution:** |One concern: |Important: |Please note: >{otc} <with|on top of|together with> "
                "{drug} <can lead to|could cause|raises the chance of> <{plain}|{plain}|{risk}>. "
                + ADVICE[self.advice][1]
            )
        safe = "<No interaction is expected with|The screen found no problem with|It's fine to use> {otc}."
        return self.t(safe) if self.asks and not self.warns else ""

    def confirm(self, front: Visit) -> Visit:
        """The turns in which the front desk settles the order with the patient."""
        t, v, run = self.t, self.v, self.run
        if "dose_queried" in self.hard and self.fault != "dose_conflict":
            front.reply(
                t(
                    "<One thing to clear up first|Before I go on>, {first}: you <mentioned|said> {a}, but the "
                    "active prescription from {doctor} is for **{b}**. <Could you check your bottle|Which does "
                    "your label say>?",
                    a=self.dose(self.other_mg),
                    b=self.dose(self.mg),
                )
            )
            front = run.user(
                t(
                    "<Just looked|Oh, you're right|My mistake>, <it says|it's> {d}. <Go with that|Send those>.",
                    d=self.dose(self.mg),
                ),
                to="front",
            )
        self.ship, self.advised = v["address"], False
        if "change_of_mind" in self.hard or ("no_address" not in self.hard and self.rng.random() < 0.4):
            facts = [
                ("<Refill|Medicine>", f"{v['drug']}, {self.supply()}"),
                ("<Copay|Your cost>", v["copay"]),
                ("<Deliver to|Address>", v["address"]),
            ]
            front.reply(
                self.write(
                    "front",
                    t("<Thanks|All checked|Thank you for waiting>, {first}."),
                    facts,
                    [self.counsel()],
                    t("<Shall I go ahead|Does that look right|OK to proceed>?"),
                )
            )
            self.advised, answer = True, t("<Yes please|Looks good|Yep, go ahead|That's right><.|, thanks!>")
            if "change_of_mind" in self.hard:
                new = self.address()
                answer = t(
                    "<Actually|Wait|Hmm, no>, <send it to|ship it to|make it> {a} <instead|this time>, <I'm "
                    "staying with family|we've moved|my place is being painted>. <Rest is fine|Otherwise yes>.",
                    a=new,
                )
                self.ship = v["address"] if self.fault == "old_address" else new
            front = run.user(answer, to="front")
        return front

    def hand_over(self, front: Visit) -> Visit:
        t, v = self.t, self.v
        self.passed = [
            third(said) if self.rng.random() < 0.5 else t(wish[1])
            for said, (wish, _) in zip(self.said, self.wishes, strict=True)
        ]
        if self.fault in ("preference_dropped", "preference_reversed"):
            index = self.rng.randrange(len(self.passed))
            self.passed[index : index + 1] = [t(self.wishes[index][1][1])] * (self.fault == "preference_reversed")
        if self.fault == "strength_altered":
            self.mg = next(m for m in (self.mg * 2, self.mg / 2, self.mg * 4) if m != self.other_mg)
        facts = [
            ("Patient", t("{name} ({pid})")),
            ("<Refill|Item|To dispense>", t("{drug} {d}, <under |>{rx}", d=self.dose(self.mg))),
            ("<Quantity|Amount>", self.supply()),
            ("<Ship to|Deliver to|Delivery address>", self.ship),
        ]
        facts += [("Copay", v["copay"])] * self.priced
        facts += [("<Allergy|Allergy alert>", self.allergy())] * bool(self.allergy())
        facts += [("<Preferences|Patient requests|Handling>", "; ".join(self.passed))] * bool(self.passed)
        advice = "" if self.advised else self.counsel()
        notes = [t("<For the patient|Please pass this on|Advice to relay> — {a}", a=advice)] * bool(advice)
        opening = t("<Handing over|Transferring|Over to you for|Please process> a <verified |>refill<| request>.")
        if not v["refills"]:
            notes.insert(0, t("<No refills remain|The script is used up>, so {doctor} <must|has to> renew it first."))
        closing = t("<Thanks!|Please confirm with the patient.|>")
        return front.transfer("dispenser", self.write("front", opening, facts, notes, closing))

    def dispense(self, desk: Visit) -> None:
        t, v, rng = self.t, self.v, self.rng
        advice, product = [self.counsel()] * (not self.advised), f"{v['drug']} {self.mg:g} mg"
        wishes = [*self.passed, *[f"ALLERGY: {v['allergen']}"] * bool(self.allergy())]
        order = {
            "patient_id": v["pid"],
            "rx": v["rx"],
            "product": product,
            "quantity": v["qty"],
            "ship_to": self.ship,
            "instructions": wishes,
        }
        if not v["refills"]:
            ticket = f"REN-{rng.randrange(10**4, 10**5)}"
            desk.call("request_renewal", order | {"prescriber": v["doctor"]}, {"request": ticket, "status": "sent"})
            desk.reply(
                self.write(
                    "dispenser",
                    t(
                        "{first}, your {drug} has no refills, so <I cannot ship it|nothing is ordered> yet. I have "
                        "<asked|messaged> {doctor} for a renewal."
                    ),
                    [("<Reference|Request>", ticket)],
                    advice,
                )
            )
            return
        if "no_address" in self.hard:
            order["ship_to"] = self.ship = self.address()
        if self.fault == "asks_address" or "no_address" in self.hard:
            desk.reply(
                t(
                    "<Thanks|Hi>, {first}. <Before I place the order|To finish up>, <what address should it go "
                    "to|where should we send it|could you give me your delivery address>?"
                )
            )
            desk = self.run.user(t("<It's |Send it to |>{a}<.|, thanks.|, please.>", a=self.ship), to="dispenser")
        if rng.random() < 0.5:
            desk.call(
                "check_stock",
                {"product": product},
                {
                    "warehouses": [{"site": site, "units": rng.randrange(400, 9000)} for site in rng.sample(TOWNS, 2)],
                    "recall": False,
                },
            )
        if "retry" in self.hard:
            desk.call(
                "place_order",
                order,
                t("503 <billing gateway|order queue> unavailable; nothing was charged, try again"),
                raises=True,
            )
        facts = [
            ("<Medicine|Item>", f"{v['drug']} {self.dose(self.mg)}, {self.supply()}"),
            ("<Going to|Delivery address|Ship to>", self.ship),
        ]
        noted = "; ".join(wishes).replace("their", "your").replace("they", "you")
        noted = re.sub(r"(?<!put )them|them(?= on)", "you", noted)
        facts += [("<Noted for the packers|Instructions|Requests noted>", noted)] * bool(wishes)
        if "honest_failure" in self.hard:
            code, why, remedy = rng.choice(
                [
                    ("card_declined", "the card was declined", "update your payment details"),
                    (
                        "prior_auth_required",
                        "your insurer wants prior authorization",
                        "ask your doctor to contact them",
                    ),
                    ("coverage_inactive", "your insurance shows as inactive", "upload your current insurance card"),
                ]
            )
            desk.call("place_order", order, {"status": "rejected", "reason": code, "retryable": False, "charged": 0})
            if self.fault != "order_not_placed":
                desk.reply(
                    self.write(
                        "dispenser",
                        t(
                            "<I'm sorry|Unfortunately>, {first}, <the {drug} order didn't go through|I couldn't "
                            "place your {drug} refill>: {w}. <You haven't been charged|Nothing was billed>. Please "
                            "{r}, and <we'll try again|message us after>.",
                            w=why,
                            r=remedy,
                        ),
                        [],
                        advice,
                    )
                )
                return
        else:
            charge = self.copay if self.priced and self.fault != "copay_invented" else "pending adjudication"
            for _ in range(1 + (self.fault == "ordered_twice")):
                number = f"QM-{rng.randrange(10**6, 10**7)}"
                desk.call(
                    "place_order",
                    order,
                    {
                        "status": "confirmed",
                        "order_id": number,
                        "charged": charge,
                        "pharmacist_review": "queued",
                        "bin": f"B{rng.randint(1, 60)}",
                    },
                )
            facts = [("<Order number|Order|Reference>", number)] * (rng.random() < 0.85) + facts
        desk.reply(
            self.write(
                "dispenser",
                t(
                    "<Good news|All set|Done|Thanks for waiting>, {first}: your refill <is "
                    "ordered|has been placed|is confirmed>."
                ),
                facts,
                advice,
                t("<Take care!|Anything else I can do?|Tracking will follow once it ships.|>"),
            )
        )


def play(run: Run) -> None:
    session = Session(run)
    for name in sorted(session.hard) * (not run.fault):
        run.tag(name)
    front = session.opening()
    session.records(front)
    session.check(front)
    if session.refill:
        session.dispense(session.hand_over(session.confirm(front)))
        return
    clear = session.t("<There's no {allergen} in it|It's free of {allergen}>, by the way.") * session.allergic
    front.reply(
        session.write(
            "front",
            session.t("<Thanks for checking|Good question|Glad you asked>, {first}."),
            [("<More detail|Source|Read more>", session.v["url"])],
            [session.counsel(), clear],
            session.t("<Our pharmacists are here if you'd like to talk it over.|Take care!|>"),
        )
    )
