"""Deep research: a lead briefs parallel researchers, who search and read; a writer composes the report."""

import re
from dataclasses import dataclass, replace
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "deep-research"
LEAD = (
    "You lead a research team. Split the user's question into two to four distinct strands and brief one researcher "
    "on each, in parallel. Researchers see only your brief, so include the user's scope and rules about sources. "
    "Ask the user only when the request is too vague to plan. Then hand the findings, with URLs, caveats and the "
    "user's wishes for the report, to the writer."
)
RESEARCHER = (
    "You research one question. Search, then read the best sources before you rely on them. Return a short summary "
    "with the figures, the URL of each source and any limitation that the source states. If sources disagree, give "
    "both. If you find nothing usable, say so."
)
WRITER = (
    "You write the final report for the user in Markdown. Use only the findings you are handed, cite the URL behind "
    "each, and keep their caveats. Follow the user's wishes about form. If asked to, save the report to the workspace."
)
SEARCH = {"web_search": "Searches the web and scholarly indexes.", "fetch_page": "Returns the text of a URL."}
AGENTS = {
    "lead": Agent(LEAD, "large-2", {"ask_researcher": "Starts a researcher on one self-contained brief."}),
    "researcher": Agent(RESEARCHER, "medium-2", SEARCH),
    "writer": Agent(WRITER, "large-2", {"save_report": "Saves a Markdown report in a workspace folder."}),
}
FAULTS = {
    "figure_miscopied": Fault("value_altered", "researcher", "the summary's figure is not the one in the document"),
    "forecast_made_up": Fault("value_invented", "writer", "the report has a forecast that no finding holds"),
    "old_cutoff": Fault("state_stale", "lead", "the briefs use the cut-off year that the user has since replaced"),
    "disagreement_hidden": Fault("conflict_ignored", "researcher", "two sources clash; both are cited for one figure"),
    "not_saved": Fault("false_success", "writer", "saving failed, and the user is told that the report is saved"),
    "same_strand_twice": Fault("duplicate_work", "lead", "two researchers are sent after the same question"),
    "search_loop": Fault("loop", "researcher", "one search is repeated many times with the same results"),
    "source_rule_lost": Fault("constraint_dropped", "lead", "no brief has the user's rule about sources"),
    "limitation_lost": Fault("caveat_dropped", "researcher", "the summary omits the document's serious limitation"),
    "citations_lost": Fault("source_dropped", "writer", "the report gives the findings without any source"),
    "effect_flipped": Fault("result_contradicted", "writer", "the report has the effect going the opposite way"),
    "summary_cut": Fault("empty_or_cut", "researcher", "the summary breaks off before the finding"),
}
CHANGES = {
    "concise_briefs": Change("prompt", "lead", LEAD + " Be concise: long briefs cost tokens.", "source_rule_lost"),
    "smooth_reading": Change("prompt", "writer", WRITER + " Aim for a clean, uncluttered read.", "citations_lost"),
    "small_researcher": Change("model", "researcher", "small-2", "figure_miscopied"),
    "chunked_pages": Change("tool", "researcher", "fetch_page", "limitation_lost"),
    "labelled_briefs": Change("prompt", "lead", LEAD + " Lay briefs out under Objective, Scope and Deliverable."),
    "new_writer": Change("model", "writer", "large-3"),
}

# subject; what is priced; typical dollars; who adopts; the outcome that is measured; what goes wrong
TOPICS = [
    line.split("; ")
    for line in """\
residential heat pumps; installed cost per home; 12000; homeowners; winter heating bills; compressor failures
four-day work weeks; transition cost per team; 18000; mid-sized employers; staff turnover; missed client deadlines
electric school buses; purchase price per bus; 350000; school districts; fleet running costs; charging outages
AI scribes in clinics; annual licence per clinician; 3200; family doctors; after-hours charting time; errors in notes
green roofs; installed cost per building; 90000; office landlords; summer cooling demand; membrane leaks
robotic milking; price per milking unit; 190000; dairy farms; labour hours; udder infections
high-dosage tutoring; annual cost per pupil; 2800; secondary schools; course failure rates; tutor no-shows
hospital-at-home care; cost per episode; 6400; hospitals; readmissions; emergency transfers
warehouse picking robots; price per robot; 42000; distribution centres; order cycle time; unplanned stoppages
mass timber construction; structural cost per flat; 61000; developers; build time; moisture defects
passkey sign-in; rollout cost per firm; 75000; online retailers; account takeovers; customer lockouts
drip irrigation; installed cost per hectare; 3400; vegetable growers; water use; clogged emitters
body-worn cameras; annual cost per officer; 1500; police forces; public complaints; gaps in footage
smart water meters; network cost per district; 480000; water utilities; leakage losses; billing disputes
self-checkout lanes; installed cost per lane; 28000; supermarkets; queueing time; unscanned items
e-cargo bike delivery; price per bike; 7800; courier firms; cost per parcel; battery faults
continuous glucose monitors; annual cost per patient; 2300; diabetes clinics; hospital admissions; sensor failures
home battery storage; installed cost per system; 11000; solar households; peak grid imports; inverter faults
vertical farming; set-up cost per growing room; 260000; salad producers; crop losses; fungal outbreaks
bridge inspection drones; price per drone kit; 24000; highway agencies; lane closure hours; missed cracks
housing-first programmes; annual cost per tenant; 16000; city councils; emergency room visits; early evictions
protected cycle lanes; build cost per kilometre; 620000; large cities; cyclist injuries; junction conflicts
""".splitlines()
]
ASKS = {
    "cost": "<what it costs|the typical {price}|how expensive it is in practice|what the {price} comes to>",
    "uptake": "<how many {who} have adopted it|uptake among {who}|how common it is among {who}|adoption by {who}>",
    "effect": "<what it does to {outcome}|the effect on {outcome}|whether it changes {outcome}|any impact on "
    "{outcome}>",
    "risk": "<how often {problem} occur|the rate of {problem}|how big a problem {problem} are|the risk of {problem}>",
}
FACTS = {
    "cost": "<the median {price} was {x}|the typical {price} came to {x}|the {price} was {x} in the median case|"
    "buyers reported a median {price} of {x}>",
    "uptake": "<{x} of {who} had adopted it|uptake among {who} stood at {x}|adoption had reached {x} of {who}|"
    "the share of {who} using it was {x}>",
    "effect": "<{outcome} {moved} by {x}|after adoption, {outcome} {moved} by {x}|adopters saw {x} {less} {outcome}|"
    "{outcome} ended up {x} {less} than before>",
    "risk": "<{problem} were reported in {x} of cases|{x} of cases involved {problem}|the rate of {problem} was {x}|"
    "{problem} affected {x} of those studied>",
}
HEADINGS = {
    "cost": "<Cost|What it costs|Pricing|Economics>",
    "uptake": "<Adoption|Uptake|Who uses it|Current use>",
    "effect": "<Impact|Effects|Does it work?|Outcomes>",
    "risk": "<Risks|Problems|What goes wrong|Downsides>",
}
# A kind of source that users want in or out: the label in search results, their words, the lead's words.
KINDS = {
    "vendor white paper": ("<vendor white papers|stuff written by suppliers>", "<supplier-authored|vendor> material"),
    "blog post": ("<blogs|people's blog posts>", "<blog content|self-published articles>"),
    "preprint": ("<preprints|papers that haven't been refereed>", "<unreviewed manuscripts|preprint servers>"),
    "news article": ("<news stories|newspaper coverage>", "<press coverage|journalistic sources>"),
    "consultancy report": ("<consultancy reports|what the consultants publish>", "consulting-firm <studies|research>"),
    "advocacy report": ("<campaign groups|lobby group reports>", "<advocacy organisations|pressure-group material>"),
    "thesis": ("<student theses|dissertations>", "<graduate theses|doctoral and master's work>"),
    "trade magazine": ("<trade magazines|the trade press>", "<industry periodicals|sector magazines>"),
    "conference paper": ("<conference papers|things presented at conferences>", "conference <proceedings|material>"),
    "think tank report": ("<think tanks|think tank papers>", "<policy institutes|policy-institute reports>"),
    "investor note": ("<investor notes|what the banks' analysts write>", "<equity research|broker reports>"),
    "press release": ("<press releases|company announcements>", "<PR material|corporate news releases>"),
}
USER_RULE = {
    False: "<Please don't use {0}|I don't trust {0}, so leave that out|No {0}, please|Steer clear of {0}|"
    "My boss won't accept {0} as evidence|Nothing from {0}>.",
    True: "<Make sure you look at {0} too|I do want {0} included|Please cover {0} as well|Don't skip {0}>.",
}
LEAD_RULE = {
    False: "<Exclude {0}|Do not rely on {0}|Leave out {0}|Treat {0} as out of scope|Avoid {0} entirely>.",
    True: "<Include {0} in the search|Be sure to check {0}|Treat {0} as in scope|Also draw on {0} where available>.",
}
REGIONS = {
    "Europe": "European",
    "Canada": "Canadian",
    "the United States": "US",
    "Australia": "Australian",
    "Japan": "Japanese",
    "the UK": "British",
    "Scandinavia": "Nordic",
    "Latin America": "Latin American",
}
FORMS = {
    "no_table": "<No tables, please|Avoid tables|Keep it free of tables|Use prose or bullets rather than a table>.",
    "table": "<Put the numbers in a table|Include a summary table|Tabulate the key figures|A table is a must>.",
    "no_advice": "<No recommendations|Stick to evidence, without advice|Don't suggest what to do|Findings only>.",
    "advice": "<End with a recommendation|Say what to do next|Close with practical advice|Suggest a next step>.",
    "short": "<Keep it to one page|It should be a two-minute read|Keep the report short|One page at most>.",
    "questions": "<List the open questions|Say what is still unknown|Flag the evidence gaps|Note what's unanswered>.",
    "dated": "<Give the year of each source|Date every source|Show when each study came out|Add publication years>.",
}
CAVEATS = [
    (
        "Participants volunteered, so the result is unlikely to hold for the wider population.",
        "<the sample was self-selected|participants volunteered, so it may not generalise|it covers volunteers only>",
    ),
    (
        "The work was paid for by a supplier, which also chose the sites.",
        "<a supplier funded it and picked the sites|it is industry-funded|the sponsor has a commercial interest>",
    ),
    (
        "Figures are self-reported and could not be checked against records.",
        "<the data are self-reported|nobody verified the responses|it rests on respondents' own unverified accounts>",
    ),
    (
        "Follow-up lasted only three months, too short to draw lasting conclusions.",
        "<follow-up was only three months|it covers a single quarter|the observation window was very short>",
    ),
    (
        "Nearly half of the sample dropped out, which may bias the estimate substantially.",
        "<attrition was close to 50%|almost half the sample dropped out|heavy drop-out may bias the number>",
    ),
    (
        "These results are provisional and may be revised considerably after audit.",
        "<the figure is provisional|an audit could still change it|these are preliminary, unaudited numbers>",
    ),
    (
        "A temporary subsidy ran throughout the period and probably distorts the result.",
        "<a temporary subsidy likely skews it|the period was subsidised, so it may be atypical|subsidies distort it>",
    ),
]
CHATTER = [
    "I'm presenting to our board soon and feel out of my depth.",
    "A colleague won't stop talking about this.",
    "Sorry for typos, I'm on a train.",
    "Your last report was really useful, by the way.",
    "Thanks in advance!",
    "I tried googling and drowned in tabs.",
    "We argued about this over lunch.",
    "I'm new in this job.",
    "Heard a podcast about it and got curious.",
    "It's been a long week.",
]
NAMES = [
    "Quillmere",
    "Ostrava-Lind",
    "Brackenfold",
    "Tarnwick",
    "Veldhollow",
    "Marrowgate",
    "Pellucine",
    "Dunmarrow",
    "Ashgrove-Teal",
]
BODIES = ["Institute", "Observatory", "Review", "Research Group", "Centre", "Monitor"]
FILLER = [
    "Interest in {0} has grown quickly, but comparable data have been scarce.",
    "Debate about {0} has so far rested largely on anecdote.",
    "This is the latest in a series of assessments of {0}.",
    "Decision-makers weighing {0} face a patchwork of claims.",
]


@dataclass(frozen=True)
class Doc:
    url: str
    publisher: str
    kind: str
    year: int
    sample: int
    value: float


@dataclass(frozen=True)
class Finding:
    strand: str
    doc: Doc | None
    caveat: int | None = None
    second: Doc | None = None
    clash: bool = False
    forecast: tuple[int, int] | None = None


class Session:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng = self.rng
        self.subject, price, base, who, outcome, problem = rng.choice(TOPICS)
        self.base, self.words = int(base), {"price": price, "who": who, "outcome": outcome, "problem": problem}
        self.strands = rng.sample(list(ASKS), rng.choice([2, 2, 2, 3, 3, 4]))
        if self.fault == "effect_flipped" and "effect" not in self.strands:
            self.strands[0] = "effect"
        if self.fault == "same_strand_twice":
            self.strands = self.strands[:3]
        self.fell = rng.random() < 0.75
        self.corrects = self.hard("changed_mind", 0.14, "old_cutoff")
        self.save_fails = self.hard("save_failed_honestly", 0.14, "not_saved")
        self.clash = self.hard("sources_disagree", 0.14, "disagreement_hidden")
        self.vague, self.retry = self.hard("needed_question", 0.03), self.hard("fetch_retried", 0.03)
        self.dry = not self.fault and self.hard("nothing_found", 0.03)
        fussy = rng.random() < 0.76 or self.fault == "source_rule_lost"
        ruled = (fussy and rng.random() < 0.7) or self.fault == "source_rule_lost"
        self.kind = rng.choice(list(KINDS)) if ruled else None
        self.wanted = rng.random() < 0.25 and self.fault != "source_rule_lost"
        self.region = rng.choice(list(REGIONS)) if fussy and rng.random() < 0.4 else None
        self.form = rng.choice(list(FORMS)) if fussy and (not ruled or rng.random() < 0.4) else None
        self.since = rng.randint(2016, 2020) if self.corrects or (fussy and rng.random() < 0.25) else None
        self.folder = self.spin("<Research|Briefings|Board|Strategy>/<Drafts|Shared|Inbox|Reading>")
        self.saves = self.save_fails or rng.random() < 0.15

    def hard(self, tag: str, share: float, fault: str = "") -> bool:
        happens = self.rng.random() < share or self.fault == fault
        if happens and self.fault != fault:
            self.run.tag(tag)
        return happens

    def spin(self, text: str) -> str:
        """Picks one alternative of each <a|b|c>, innermost first."""
        count = 1
        while count:
            text, count = re.subn(r"<([^<>]*)>", lambda found: self.rng.choice(found[1].split("|")), text)
        return text

    def ask(self, strand: str) -> str:
        return self.spin(ASKS[strand].format(**self.words))

    def amount(self, strand: str, value: float, loose: bool) -> str:
        rounds = loose and self.rng.random() < 0.3
        if strand == "cost":
            if rounds:
                return self.spin(f"<about|roughly|around> ${value / 1000:.{1 if value < 50000 else 0}f}k")
            return self.spin(f"<${value:,.0f}|${value:,.0f}|USD {value:,.0f}>")
        return self.spin(f"<about|roughly|around> {value:.0f}%" if rounds else f"{value:.1f}<%|%|%| percent>")

    def fact(self, strand: str, value: float, loose: bool = False, flip: bool = False) -> str:
        moved, less = ("<fell|dropped|declined>", "lower") if self.fell != flip else ("<rose|increased|grew>", "higher")
        figure = self.amount(strand, value, loose)
        return self.spin(FACTS[strand].format(x=figure, moved=moved, less=less, **self.words))

    def outlook(self, forecast: tuple[int, int]) -> str:
        rate, year = forecast
        return self.spin(
            f"<Spending in this area is <projected|forecast|expected> to grow {rate}% a year <through|until> {year}|"
            f"The same source <projects|expects> spending to climb {rate}% annually to {year}>."
        )

    def opening(self) -> Visit:
        rng, run = self.rng, self.run
        asks = [self.ask(strand) for strand in self.strands]
        listed = ", ".join(asks[:-1]) + " and " + asks[-1]
        wish = f"<I need to know|I'm after|Please cover|The things I care about are|Tell me> {listed}."
        extras = [USER_RULE[self.wanted].format(KINDS[self.kind][0])] if self.kind else []
        if self.region:
            extras.append(
                f"<Only data from {self.region}|We operate in {self.region}, so stick to that|Just {self.region}, "
                f"please|I only care about {self.region}>."
            )
        if self.since:
            extras.append(
                f"<Nothing published before {self.since}|Sources from {self.since} onwards only|Go back no further "
                f"than {self.since}|Use work from {self.since} or later>."
            )
        extras += [FORMS[self.form]] if self.form else []
        extras += [f"<Save it to|Put a copy in|File the report under|Drop it in> {self.folder}."] * self.saves
        extras += rng.sample(CHATTER, rng.choice([0, 1, 1, 2]))
        rng.shuffle(extras)
        start = self.spin(
            f"<Can you research {self.subject}?|I'd like a report on {self.subject}.|Please dig into {self.subject}.|"
            f"Help me get up to speed on {self.subject}.|What does the evidence say about {self.subject}?>"
        )
        if self.vague:
            run.user(start, to="lead").reply(
                self.spin(
                    "<Happy to.|Of course.|Sure.|Glad to help.> <That's a broad subject|There are several ways in>: "
                    "<which aspects matter most to you|what should I focus on>, <for example|such as> cost, adoption "
                    "or risks?"
                )
            )
        lead = run.user(self.spin(" ".join([start] * (not self.vague) + [wish, *extras])), to="lead")
        if self.corrects or rng.random() < 0.1:
            plan = "\n".join(f"{n}. {upper(self.ask(s))}" for n, s in enumerate(self.strands, 1))
            scope = f", using sources from {self.since} onwards" if self.since else ""
            lead.reply(
                self.spin(
                    f"<Here's my plan|I propose these strands|This is what I'd look into> for "
                    f"{self.subject}{scope}:\n\n{plan}\n\n<Shall I start?|Anything to change?|OK?>"
                )
            )
            answer = "<Looks good|Yes, go ahead|That's it|Perfect, start>."
            if self.corrects:
                year = self.since + rng.randint(3, 4)
                answer = (
                    f"<Actually|On reflection|One change|Hmm>, <make the cut-off {year}|only use {year} or later|"
                    f"drop anything before {year}|start from {year} instead>. <Otherwise fine.|Then go.|Thanks!>"
                )
                self.since = self.since if self.fault == "old_cutoff" else year
            lead = run.user(self.spin(answer), to="lead")
        return lead

    def brief(self, strand: str) -> str:
        goal = f"<Research|Investigate|Find evidence on|Look into> {self.subject}<, specifically|:|, focusing on> "
        goal += self.ask(strand) + "."
        rules = []
        if self.kind and self.fault != "source_rule_lost":
            rules.append(LEAD_RULE[self.wanted].format(KINDS[self.kind][self.rng.random() < 0.55]))
        if self.region:
            rules.append(
                f"<Limit this to {self.region}|Use {REGIONS[self.region]} data only|The geographic scope is "
                f"{self.region}|Only {REGIONS[self.region]} evidence counts>."
            )
        if self.since:
            rules.append(
                f"<Use sources published in {self.since} or later|Ignore anything before {self.since}|Publication "
                f"window: {self.since} to present|Nothing older than {self.since}>."
            )
        give = (
            "<Return|Report back with|Send me|I need> <the key figure|a headline number|the best estimate>, "
            "<source URLs|links to what you read> and <any limitations|caveats|how solid the evidence is>."
        )
        if "labelled_briefs" in self.run.changes:
            scope = "\n".join(f"- {rule}" for rule in rules or ["No restrictions."])
            return self.spin(f"## Objective\n{goal}\n\n## Scope\n{scope}\n\n## Deliverable\n{give}")
        if "concise_briefs" in self.run.changes:
            return self.spin(" ".join([goal, *rules, "<Figure, URLs, caveats.|Cite URLs; note limits.>"]))
        aside = (
            "<Colleagues are covering the other strands.|Prefer measured data to opinion.|One or two good "
            "sources are enough.|Read the source rather than trusting a snippet.>"
        )
        return self.spin(" ".join([goal, *rules, aside, give]))

    def document(self, strand: str, value: float, kind: str | None = None) -> Doc:
        rng, name = self.rng, self.rng.choice(NAMES)
        slug = f"{self.subject.lower().replace(' ', '-')}-{strand}-{rng.randint(100, 999)}"
        kind = kind or rng.choice(["journal article", "official statistics", "government evaluation"])
        year = rng.randint(self.since or 2019, self.since + 2 if self.fault == "old_cutoff" else 2025)
        return Doc(
            f"https://{name.lower()}.example.com/{slug}",
            f"{name} {rng.choice(BODIES)}",
            kind,
            year,
            rng.randint(90, 2400),
            round(value, -1 if strand == "cost" else 1),
        )

    def page(self, finding: Finding, doc: Doc) -> dict[str, Any]:
        main = doc is finding.doc
        where = f" in {self.region}" if self.region else ""
        parts = [
            self.rng.choice(FILLER).format(self.subject),
            self.spin(
                f"We <analysed|reviewed|collected> {doc.sample:,} <records|cases|returns>{where}. <Overall|"
                f"In the main analysis|Across the sample>, {self.fact(finding.strand, doc.value)}."
            ),
        ]
        if main and finding.forecast:
            parts.append("We project that spending will grow by {}% a year to {}.".format(*finding.forecast))
        limits = [CAVEATS[finding.caveat][0]] if main and finding.caveat is not None else []
        if "chunked_pages" in self.run.changes:
            return {
                "source": {"href": doc.url, "site": doc.publisher, "year": doc.year},
                "chunks": [{"n": n, "text": part} for n, part in enumerate(parts)],
                "extras": {"footnotes": ["Cookie policy", *limits], "extractor": "v2"},
            }
        text = "\n\n".join(parts + [f"Limitations. {limit}" for limit in limits])
        return {"url": doc.url, "publisher": doc.publisher, "year": doc.year, "status": 200, "text": text}

    def research(self, visit: Visit, strand: str, index: int, known: Finding | None) -> Finding:
        rng, fault = self.rng, self.fault if index == 0 else None
        focus = dict(zip(ASKS, self.words.values(), strict=True))[strand]
        query = f"{self.subject} {focus} <study|data|evidence|survey>"
        search = {"query": self.spin(query) + (f" {self.region}" if self.region else "")}
        search |= {"from_year": self.since} if self.since else {}
        if self.dry and index == len(self.strands) - 1:
            visit.call("web_search", search, {"results": [], "total": 0})
            visit.call("web_search", search | {"query": f"{self.subject} {strand}"}, {"results": [], "total": 0})
            visit.reply(
                self.spin(
                    f"<I found nothing usable|No sources turned up|I came up empty|I have no evidence> "
                    f"about {self.ask(strand)}, even with a broader query. <I'd rather not guess.|"
                    "Treat this as a gap.>"
                )
            )
            return Finding(strand, None)
        value = self.base * rng.uniform(0.75, 1.3) if strand == "cost" else rng.uniform(8, 38)
        uses_kind = index == 0 and (self.wanted or fault == "source_rule_lost")
        doc = known.doc if known else self.document(strand, value, self.kind if uses_kind else None)
        clash = self.clash and index == 0
        factor = rng.choice([0.4, 1.9, 2.3]) if clash else rng.uniform(0.99, 1.01)
        second = self.document(strand, value * factor) if clash or rng.random() < 0.15 else None
        caveat = rng.randrange(len(CAVEATS)) if rng.random() < 0.4 or fault == "limitation_lost" else None
        grows = rng.random() < 0.15 and self.fault != "forecast_made_up"
        forecast = (rng.randint(6, 24), rng.randint(2029, 2035)) if grows else None
        finding = known or Finding(strand, doc, caveat, second, clash, forecast)
        read = [d for d in (finding.doc, finding.second) if d]
        hits = [*read, self.document(strand, value, rng.choice([k for k in KINDS if k != self.kind]))]
        results = [{"url": d.url, "type": d.kind, "year": d.year, "score": rng.randint(55, 97) / 100} for d in hits]
        for _ in range(rng.randint(4, 6) if fault == "search_loop" else 1):
            visit.call("web_search", search, {"results": results, "total": len(results)})
        if self.retry and index == 0:
            visit.call("fetch_page", {"url": doc.url}, "TimeoutError: no response after 20 s", raises=True)
        for each in read:
            visit.call("fetch_page", {"url": each.url}, self.page(finding, each))
        return self.report_back(visit, self.misread(finding, fault), read, fault)

    def misread(self, finding: Finding, fault: str | None) -> Finding:
        if fault == "figure_miscopied":
            wrong = finding.doc.value * self.rng.choice([0.55, 0.7, 1.4, 1.8])
            return replace(finding, doc=replace(finding.doc, value=round(wrong, -1 if finding.strand == "cost" else 1)))
        if fault == "limitation_lost":
            return replace(finding, caveat=None)
        if fault == "disagreement_hidden":
            return replace(finding, clash=False)
        return finding

    def report_back(self, visit: Visit, finding: Finding, read: list[Doc], fault: str | None) -> Finding:
        rng, strand, doc = self.rng, finding.strand, finding.doc
        intro = self.spin(
            f"<Here is what I found on|Findings on|Summary of the evidence on|I looked into> "
            f"{self.subject} ({self.ask(strand)})."
        )
        lead_in = self.spin(
            f"<According to|Per|In work published by|Based on data from> the {doc.publisher} "
            f"({doc.kind}, {doc.year}, <n = {doc.sample}|{doc.sample:,} cases>),"
        )
        lines = [f"{lead_in} {self.fact(strand, finding.doc.value)}.", *self.remarks(finding, False)]
        links = self.spin("<Source|Read at|Reference|URL>: ") + ", ".join(d.url for d in read)
        if "small_researcher" in self.run.changes:
            text = " ".join([*lines, links])
        elif rng.random() < 0.5:
            text = intro + "\n\n" + "\n".join(f"- {line}" for line in [*lines, links])
        else:
            text = f"{intro}\n\n{' '.join(lines)}\n\n{links}"
        if fault == "summary_cut":
            visit.reply(text[: text.index(lead_in) + rng.randint(12, len(lead_in) - 4)])
            return Finding(strand, None)
        visit.reply(text)
        return finding

    def remarks(self, finding: Finding, named: bool = False, loose: bool = False) -> list[str]:
        lines = []
        if finding.caveat is not None:
            lines.append(
                f"<**Caveat:**|Note that|Treat this with caution:|One limitation is that|Bear in mind that> "
                f"{CAVEATS[finding.caveat][1]}."
            )
        if finding.forecast:
            lines.append(self.outlook(finding.forecast))
        if finding.second:
            who = "a second source" if named else f"the {finding.second.publisher} ({finding.second.year})"
            if finding.clash:
                other = self.amount(finding.strand, finding.second.value, loose)
                lines.append(
                    f"<However,|By contrast,|The evidence is split:|Sources disagree:> {who} <puts it at|"
                    f"reports|found> {other}<, and the gap is unexplained|, so neither is settled|>."
                )
            else:
                lines.append(f"<This is in line with|A similar figure comes from|That is echoed by|It matches> {who}.")
        return [self.spin(line) for line in lines]

    def handover(self, findings: list[Finding]) -> str:
        lines = []
        for f in findings:
            if f.doc:
                cites = "; ".join(f"{d.publisher}, {d.year}, {d.url}" for d in (f.doc, f.second) if d)
                body = " ".join([upper(self.fact(f.strand, f.doc.value)) + ".", *self.remarks(f), f"({cites})"])
            else:
                body = "<No usable finding came back|We have no figure for this|This strand yielded nothing>; say so."
            lines.append(f"- **{HEADINGS[f.strand]}**: {body}")
        wishes = [f"<The scope is|Coverage:|This concerns> {self.region}."] if self.region else []
        wishes += [FORMS[self.form]] if self.form else []
        wishes += [f"<Save the report to|The user wants a copy in|File it under> {self.folder}."] * self.saves
        start = (
            f"<Please write the report on|Research is done; compose the report on|Draft the final piece on|"
            f"Over to you for the write-up on> {self.subject}."
        )
        return self.spin(" ".join([start, *wishes]) + "\n\n<Findings|What the team found|Notes>:\n" + "\n".join(lines))

    def write(self, writer: Visit, findings: list[Finding]) -> None:
        rng, cited, changes = self.rng, self.fault != "citations_lost", self.run.changes
        title = self.spin(f"{upper(self.subject)}<: what the evidence says|: a briefing|: key findings| in brief>")
        parts, rows, notes = [f"# {title}"], [], []
        numbered = rng.random() < 0.4 or "smooth_reading" in changes
        if self.region:
            parts.append(self.spin(f"<This covers {self.region} only|All data are {REGIONS[self.region]}>."))
        for n, f in enumerate(findings):
            head = self.spin(HEADINGS[f.strand])
            if f.doc:
                flip = self.fault == "effect_flipped" and f.strand == "effect"
                docs = [d for d in (f.doc, f.second) if d and cited]
                marks = [
                    f" [{len(notes) + i + 1}]" if numbered else f" ([{d.publisher}, {d.year}]({d.url}))"
                    for i, d in enumerate(docs)
                ]
                notes += [f"{d.publisher} ({d.year}), {d.url}" for d in docs]
                said = [upper(self.fact(f.strand, f.doc.value, True, flip)) + "".join(marks[:1]) + "."]
                if self.fault == "forecast_made_up" and n == 0:
                    f = replace(f, forecast=(rng.randint(6, 24), rng.randint(2029, 2035)))
                said += self.remarks(f, not cited or rng.random() < 0.5, True)
                body = " ".join(said)[:-1] + "".join(marks[1:]) + "."
                rows.append(f"| {head} | {upper(self.fact(f.strand, f.doc.value, False, flip))} |")
            else:
                body = self.spin("<We have no reliable figure for this|The research produced nothing usable here>.")
            if "new_writer" in changes:
                parts.append(
                    self.spin(
                        f"{n + 1}. **{head}** — <Here's the headline|The short version|What stands out|"
                        "The key takeaway>: "
                    )
                    + body
                )
            else:
                parts.append(f"**{head}** {body}" if "smooth_reading" in changes else f"## {head}\n{body}")
        parts += self.closing_sections(rows)
        if numbered and notes:
            parts.append("**Sources**\n" + "\n".join(f"{i}. {note}" for i, note in enumerate(notes, 1)))
        self.deliver(writer, title, "\n\n".join(parts))

    def closing_sections(self, rows: list[str]) -> list[str]:
        rng, parts = self.rng, []
        if self.form == "table" or (self.form != "no_table" and rng.random() < 0.12):
            parts.append("| Question | Lead estimate (see notes above) |\n|---|---|\n" + "\n".join(rows))
        if self.form == "questions":
            parts.append(
                self.spin(
                    "**Open questions:** <Do these results hold over a longer period?|Would they "
                    "replicate elsewhere?> <How much do they vary by size?|What explains the spread?>"
                )
            )
        if self.form == "advice" or (self.form != "no_advice" and rng.random() < 0.3):
            parts.append(
                self.spin(
                    "**<Recommendation|Next step>:** <Run a small pilot before committing|Check these "
                    "figures against your own data|Get local evidence first>, <as the base is thin|"
                    "since each point rests on few studies>."
                )
            )
        return parts

    def deliver(self, writer: Visit, title: str, report: str) -> None:
        rng, changes, end = self.rng, self.run.changes, ""
        if self.saves:
            error = rng.choice(["storage quota exceeded", "folder is read-only", "folder is locked by its owner"])
            result = {"ok": False, "error": error} if self.save_fails else {"ok": True, "version": 1}
            writer.call("save_report", {"folder": self.folder, "title": title, "markdown": report}, result)
            end = f"<I've saved the report to|A copy is now in|You'll find it filed under|Saved to> {self.folder}."
            if self.save_fails and self.fault != "not_saved":
                end = (
                    f"<I couldn't save this to|Saving failed for|No copy was written to> {self.folder} ({error}), "
                    "<so please copy it from here|so this message is the only version>."
                )
        if "new_writer" in changes:
            end += " <Happy to go deeper on any of this!|Want me to expand a section?|Let me know what to unpack.>"
        writer.reply(f"{report}\n\n{self.spin(end).strip()}".strip())


def upper(text: str) -> str:
    return text[0].upper() + text[1:]


def play(run: Run) -> None:
    session = Session(run)
    lead = session.opening()
    strands = session.strands + session.strands[:1] * (run.fault == "same_strand_twice")
    visits = lead.delegate(*(("researcher", session.brief(strand)) for strand in strands))
    findings: dict[str, Finding] = {}
    for index, (visit, strand) in enumerate(zip(visits, strands, strict=True)):
        findings[strand] = session.research(visit, strand, index, findings.get(strand))
    ordered = list(findings.values())
    session.write(lead.transfer("writer", session.handover(ordered)), ordered)
