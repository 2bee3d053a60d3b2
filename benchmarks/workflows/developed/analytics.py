"""A data team: a lead briefs a SQL writer and a cross-checker, then hands over to a presenter."""

import re
from datetime import date
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "analytics-team"
LEAD = (
    "You lead the analytics team at Brambleworth Goods. Turn each business question into a brief for the SQL writer, "
    "with the period and every filter or definition that the requester gave. Have the cross-checker verify the total "
    "from an independent source; a gap above 1% must be disclosed. Then transfer to the presenter, who sees only your "
    "note, with the figures, scope, caveats and the query link. Ask if the period is missing."
)
WRITER = (
    "You write and run SQL on the warehouse marts. Apply exactly the filters in your brief, and compare with the "
    "preceding period. If a query fails, read the error and fix it. Report the breakdown, the total, the query link "
    "and any data-quality warning."
)
CHECKER = (
    "You are a second analyst who verifies other people's numbers. Recompute the total from the source system, with "
    "the same scope. Treat a gap of up to 1% as agreement. State both figures and your verdict."
)
PRESENTER = (
    "You write the final answer for a business reader from the lead's note. Open with the headline, then give the "
    "breakdown, scope, caveats and query link. Use only figures from the note, rounded sensibly. Publish a dashboard "
    "when the note asks for one, and say so if that fails."
)
AGENTS = {
    "lead": Agent(
        LEAD,
        "gemini-2.5-pro",
        {"ask_sql_writer": "Writes and runs warehouse queries.", "ask_cross_checker": "Verifies a figure."},
    ),
    "sql_writer": Agent(
        WRITER,
        "claude-sonnet-4-5",
        {"describe_table": "Columns and owner of a mart.", "run_sql": "Runs a read-only query."},
    ),
    "cross_checker": Agent(CHECKER, "gpt-4.1", {"query_source": "Totals a metric in its source system."}),
    "presenter": Agent(
        PRESENTER,
        "gpt-4.1",
        {"render_chart": "Draws a chart.", "publish_dashboard": "Publishes a dashboard to a team's space."},
    ),
}
FAULTS = {
    "total_altered": Fault("value_altered", "presenter", "the answer's total is not the note's"),
    "old_period": Fault("state_stale", "lead", "briefs the period that the requester withdrew"),
    "gap_ignored": Fault("conflict_ignored", "lead", "the analysts' totals disagree and the note hides it"),
    "target_invented": Fault("value_invented", "presenter", "compares with a target that nobody gave"),
    "not_published": Fault("false_success", "presenter", "says the dashboard is live though publishing failed"),
    "dashboard_skipped": Fault("premature_done", "presenter", "finishes without trying the requested dashboard"),
    "query_loop": Fault("loop", "sql_writer", "reruns one broken query many times, unchanged"),
    "filter_dropped": Fault("constraint_dropped", "lead", "the briefs omit a filter or definition"),
    "filter_reversed": Fault("constraint_reversed", "lead", "the briefs have the opposite of a filter"),
    "warning_dropped": Fault("caveat_dropped", "sql_writer", "the report omits the data-quality warning"),
    "trend_reversed": Fault("result_contradicted", "presenter", "reports a rise where the note has a fall"),
    "link_dropped": Fault("source_dropped", "lead", "the note omits the query link that the requester wanted"),
}
CHANGES = {
    "lean_briefs": Change("prompt", "lead", LEAD + " Be concise: analysts skim long briefs.", "filter_dropped"),
    "upbeat": Change("prompt", "presenter", PRESENTER + " Keep it punchy and positive.", "trend_reversed"),
    "flash_lead": Change("model", "lead", "gemini-2.5-flash-lite", "gap_ignored"),
    "result_envelope": Change("tool", "sql_writer", "run_sql", "warning_dropped"),
    "checker_tables": Change("prompt", "cross_checker", CHECKER + " Show your reconciliation as a table."),
    "writer_upgrade": Change("model", "sql_writer", "claude-opus-4-5"),
}
STYLES = {
    "lean_briefs": "terse",
    "upbeat": "terse",
    "flash_lead": "numbered",
    "checker_tables": "table",
    "writer_upgrade": "sections",
}

# the metric | another name | mart | aggregate | in dollars | typical size of a segment
TOPICS = [
    line.split("|")
    for line in """\
revenue|sales|orders|SUM(amount_usd)|$|900000
order volume|order count|orders|COUNT(*)||24000
gross profit|gross margin dollars|order_margins|SUM(profit_usd)|$|350000
discount spend|promo cost|discounts|SUM(discount_usd)|$|70000
shipping cost|freight spend|shipments|SUM(freight_usd)|$|120000
late-delivery volume|late shipment count|late_shipments|COUNT(*)||1500
support ticket volume|helpdesk load|tickets|COUNT(*)||5200
subscription revenue|recurring billings|subscriptions|SUM(billed_usd)|$|480000
cancellation volume|churn count|cancellations|COUNT(*)||1100
gift-wrap volume|the gift-wrapped order count|gift_wraps|COUNT(*)||6000
cart abandonment volume|the abandoned basket count|abandoned_carts|COUNT(*)||41000
chargeback cost|disputed payment value|chargebacks|SUM(disputed_usd)|$|18000
warranty spend|warranty claim cost|warranty_claims|SUM(paid_usd)|$|46000
unit volume|the number of items sold|order_lines|SUM(quantity)||88000
add-on revenue|upsell income|addons|SUM(amount_usd)|$|95000
loyalty redemption value|rewards cost|redemptions|SUM(value_usd)|$|33000
review volume|the product review count|reviews|COUNT(*)||2700
payment fee spend|card processing cost|payments|SUM(fee_usd)|$|27000
backorder volume|the out-of-stock order count|backorders|COUNT(*)||1900
referral revenue|refer-a-friend sales|referrals|SUM(amount_usd)|$|61000
installation revenue|fitting income|installations|SUM(amount_usd)|$|140000
repeat-order volume|the reorder count|reorders|COUNT(*)||9000""".splitlines()
]
DIMENSIONS = {
    "region": ["Northeast", "Southeast", "Midwest", "Mountain", "Pacific", "Southwest"],
    "category": ["Kitchen", "Garden", "Bedding", "Lighting", "Storage", "Bath"],
    "channel": ["Organic", "Paid search", "Email", "Social", "Affiliate", "Direct"],
    "depot": ["Elderwick", "Port Sallow", "Hallowmere", "Dunmarrow", "East Brackle"],
    "brand": ["Oakhollow", "Tindlewood", "Marlspun", "Fernwhistle", "Quillon"],
}
# Opposite conditions, each as (the requester's words, an analyst's words, SQL).
FILTERS = [
    (
        (
            "<leave out|ignore> <staff|employee> <purchases|accounts>",
            "<exclude|filter out> internal <users|customers>",
            "NOT is_internal",
        ),
        (
            "<count|keep> <staff|employee> <purchases|accounts> too",
            "<include|retain> internal <users|customers>",
            "is_internal IN (TRUE, FALSE)",
        ),
    ),
    (
        (
            "<only|just> <first-time|brand-new> customers",
            "<restrict|limit> to newly acquired <buyers|accounts>",
            "is_new",
        ),
        (
            "<only|just> people who <had bought|have shopped with us> before",
            "<restrict|limit> to <returning|existing> customers",
            "NOT is_new",
        ),
    ),
    (
        (
            "<don't count|skip> anything that <was refunded|got its money back>",
            "<drop|remove> <refunded|reimbursed> rows",
            "NOT is_refunded",
        ),
        (
            "<still count|keep> things that <were refunded|got their money back>",
            "<refunded|reimbursed> rows <stay in|are in scope>",
            "is_refunded IN (TRUE, FALSE)",
        ),
    ),
    (
        ("<no|forget> <wholesale|trade> accounts", "<B2C|consumer> <segment|business> only", "segment = 'b2c'"),
        (
            "<only|just> <wholesale|trade> accounts",
            "<B2B|business-customer> <segment|activity> only",
            "segment = 'b2b'",
        ),
    ),
    (
        (
            "<only|just> what came through the <app|phone app>",
            "<scope|limit> to <iOS and Android|native mobile>",
            "platform IN ('ios', 'android')",
        ),
        (
            "<nothing|leave out whatever came> from the <app|phone app>",
            "<scope|limit> to <web|browser> traffic",
            "platform = 'web'",
        ),
    ),
    (
        (
            "<take out|strip out> the <flash sale|big promo> days",
            "<omit|exclude> <promotional|campaign> dates",
            "NOT is_promo_day",
        ),
        (
            "<only|just> look at the <flash sale|big promo> days",
            "<use|keep> <promotional|campaign> dates only",
            "is_promo_day",
        ),
    ),
    (
        (
            "<only|just> <loyalty|rewards club> members",
            "<restrict|limit> to shoppers <enrolled in|on> the points program",
            "is_member",
        ),
        (
            "<leave out|skip> <loyalty|rewards club> members",
            "<restrict|limit> to shoppers <outside|not on> the points program",
            "NOT is_member",
        ),
    ),
    (
        (
            "<ignore|drop> <third-party|outside> sellers",
            "<first-party|own-inventory> <rows|business> only",
            "seller = '1p'",
        ),
        ("<only|just> <third-party|outside> sellers", "<marketplace|3P> <rows|business> only", "seller = '3p'"),
    ),
    (
        (
            "<throw out|don't count> anything <flagged as fraud|the fraud team flagged>",
            "<exclude|remove> <suspected-fraud|risk-flagged> records",
            "NOT fraud_flag",
        ),
        (
            "<leave in|do count> anything <flagged as fraud|the fraud team flagged>",
            "<include|retain> <suspected-fraud|risk-flagged> records",
            "fraud_flag IN (TRUE, FALSE)",
        ),
    ),
    (
        (
            "<weekdays only|no weekends>, <please|for this one>",
            "<Monday to Friday|business-day> <activity|dates> only",
            "NOT is_weekend",
        ),
        (
            "<weekends only|no weekdays>, <please|for this one>",
            "<Saturday and Sunday|Sat/Sun> <activity|dates> only",
            "is_weekend",
        ),
    ),
    (
        (
            "<skip|leave out> <guest checkouts|people who weren't logged in>",
            "<registered|signed-in> <users|accounts> only",
            "NOT is_guest",
        ),
        (
            "<only|just> <guest checkouts|people who weren't logged in>",
            "<anonymous|unregistered> <users|shoppers> only",
            "is_guest",
        ),
    ),
    (
        (
            "by customer I mean <someone who has actually paid|a paying one>, not <trials|free trials>",
            "<define|treat> customers as <paid|billed> accounts, trialists excluded",
            "plan != 'trial'",
        ),
        (
            "<people on a trial|trial users> count as customers <here|for this>",
            "<define|treat> customers as <paid plus trial|both billed and trialing> accounts",
            "plan IN ('paid', 'trial')",
        ),
    ),
    (
        (
            "<nothing|leave out whatever was> paid <by gift card|with vouchers>",
            "<exclude|drop> <stored-value|gift-card> tender",
            "tender != 'gift'",
        ),
        (
            "<only|just> what was paid <by gift card|with vouchers>",
            "<stored-value|gift-card> <tender|payments> only",
            "tender = 'gift'",
        ),
    ),
    (
        (
            "<leave out|ignore> <clearance|end-of-line> <stock|items>",
            "<current-range|non-clearance> <SKUs|products> only",
            "NOT is_clearance",
        ),
        (
            "<only|just> <clearance|end-of-line> <stock|items>",
            "<restrict|limit> to <discontinued|liquidation> SKUs",
            "is_clearance",
        ),
    ),
]
WARNINGS = [  # as the warehouse says it, and as an analyst does
    (
        "{n} daily partitions for {seg} failed to load and are absent from the result.",
        "{seg} is <missing|short of> {n} days of data, so it is <probably|likely> <understated|too low>.",
    ),
    (
        "Uniqueness test failed: an estimated {n}% of {seg} rows are duplicates from a replayed batch.",
        "<About|Roughly> {n}% of {seg} records <appear twice|are duplicated>, which <inflates|overstates> it.",
    ),
    (
        "{n}% of rows had a null {dim} and were defaulted to {seg} upstream.",
        "{seg} <also holds|absorbs> the {n}% of records with no {dim}, so <treat it with care|it looks too big>.",
    ),
    (
        "A backfill is in progress for {seg}; values are provisional and may be restated.",
        "The {seg} <figure|number> <isn't final|could still move> while <history is reloaded|a backfill runs>.",
    ),
    (
        "The {dim} mapping for {seg} changed between the two periods; values are not like for like.",
        "{seg} was <redefined|remapped> between the periods, so its <trend|comparison> is <unreliable|not a fair one>.",
    ),
    (
        "Event capture for {seg} was sampled for {n} days during an outage; values are extrapolated.",
        "Part of {seg} is <an estimate|extrapolated>, <because of|after> <a tracking outage|{n} days of sampling>.",
    ),
]
CHATTER = [
    "<No rush|Not urgent>, I'm <in workshops|travelling> <all day|until later>.",
    "<Thanks again|Cheers> for <last week's|the previous> <deck|numbers>, <it went down well|big help>.",
    "I <tried|had a go> in <a spreadsheet|the BI tool> and <gave up|it crashed>.",
    "<Ysolde|Corvin|Perrin> <asked me|brought it up> <at standup|over lunch> and I had no idea.",
    "<Hope|Trust> the <offsite|office move> <went well|was painless>!",
    "<Still|I'm> new <here|to this team>.",
]
TEAMS = ["Finance", "Growth", "Operations", "Merchandising", "Leadership", "Customer Care"]
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
NEEDS = {
    "old_period": "change_of_mind",
    "gap_ignored": "gap_disclosed",
    "not_published": "honest_failure",
    "query_loop": "retry",
}
HARD = {
    "change_of_mind": 0.33,
    "gap_disclosed": 0.33,
    "honest_failure": 0.33,
    "retry": 0.33,
    "needed_question": 0.18,
    "follow_up": 0.18,
}
Facts = list[tuple[str, str]]


def cap(text: str) -> str:
    return text[:1].upper() + text[1:]


class Session:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng, fault = self.rng, self.fault
        self.hard: set[str] = set()
        if rng.random() < 0.41:
            while not self.hard:
                self.hard = {name for name, share in HARD.items() if rng.random() < share}
        self.hard |= {NEEDS[fault]} if fault in NEEDS else set()
        if fault == "dashboard_skipped":
            self.hard.discard("honest_failure")
        metric, self.alias, mart, self.aggregate, self.unit, size = rng.choice(TOPICS)
        dim = rng.choice(sorted(DIMENSIONS))
        trend = rng.uniform(0.04, 0.22) * (-1 if fault == "trend_reversed" or rng.random() < 0.45 else 1)
        self.rows: list[tuple[str, int, int]] = []
        for segment in rng.sample(DIMENSIONS[dim], rng.randint(4, len(DIMENSIONS[dim]))):
            before = int(int(size) * rng.uniform(0.4, 1.9))
            self.rows.append((segment, int(before * (1 + trend + rng.uniform(-0.03, 0.03))), before))
        self.rows.sort(key=lambda row: -row[1])
        self.total, self.before = sum(row[1] for row in self.rows), sum(row[2] for row in self.rows)
        self.suffixes = rng.choice(["K", "k"]), rng.choice(["M", " million"])
        self.span = rng.choice([1, 3])  # months
        self.start, self.other_start = rng.sample(range(1 + self.span, 10, self.span), 2)
        count = max(rng.choice([0, 0, 1, 1, 1, 2, 2, 3]), fault in ("filter_dropped", "filter_reversed"))
        self.filters = [rng.sample(pair, 2) for pair in rng.sample(FILTERS, count)]  # the wish, then its opposite
        while not self.usable():
            self.filters = [rng.sample(pair, 2) for pair in rng.sample(FILTERS, count)]
        self.warning = rng.choice(WARNINGS) if fault == "warning_dropped" or rng.random() < 0.35 else None
        self.publish = fault == "dashboard_skipped" or "honest_failure" in self.hard or rng.random() < 0.3
        self.target = int(float(f"{self.total * rng.uniform(0.8, 1.25):.2g}"))
        self.has_target = fault != "target_invented" and "change_of_mind" not in self.hard and rng.random() < 0.25
        self.wants_link = fault == "link_dropped" or rng.random() < 0.25
        self.v: dict[str, Any] = {
            "metric": metric,
            "dim": dim,
            "mart": f"marts.fct_{mart}",
            "team": rng.choice(TEAMS),
            "seg": rng.choice(self.rows)[0],
            "n": rng.randint(3, 9),
            "link": f"https://warehouse.example.com/q/{rng.getrandbits(32):08x}",
        }
        self.said = [self.t(wish[0]) for wish, _ in self.filters]

    def usable(self) -> bool:
        """No guest is a member, and a condition that filters nothing out cannot be lost."""
        clauses = {wish[2] for wish, _ in self.filters}
        idle = any("TRUE, FALSE" in clause or "'paid', 'trial'" in clause for clause in clauses)
        return not {"is_guest", "is_member"} <= clauses and not (idle and self.fault == "filter_dropped")

    def t(self, *templates: str, **more: Any) -> str:
        """One of the templates, with each <a|b> chosen and each {field} filled."""
        text, count = self.rng.choice(templates), 1
        while count:
            text, count = re.subn(r"<([^<>]*)>", lambda m: self.rng.choice(m[1].split("|")), text)
        return text.format(**self.v | more).strip()

    def name(self) -> str:
        return self.alias if self.rng.random() < 0.3 else self.v["metric"]

    def period(self, start: int) -> str:
        first, last = MONTHS[start - 1], MONTHS[start + self.span - 2]
        if self.span == 1:
            return self.t("{m} 2026", "{m} 2026", "{s} 2026", m=first, s=first[:3])
        return self.t(
            "Q{q} 2026",
            "Q{q} 2026",
            "the {o} quarter of 2026",
            "{a} to {b} 2026",
            q=start // 3 + 1,
            o=["first", "second", "third"][start // 3],
            a=first,
            b=last,
        )

    def figure(self, value: int, rounded: float = 0) -> str:
        if value < 20000 or self.rng.random() >= rounded:
            return f"{self.unit}{value:,}"
        if value >= 10**6:
            return f"{self.unit}{value / 1e6:.2f}" + self.suffixes[1]
        return f"{self.unit}{value / 1e3:.1f}" + self.suffixes[0]

    def move(self, flip: bool = False) -> str:
        words = (
            "<up|an increase of|a rise of|higher by>"
            if (self.total > self.before) != flip
            else ("<down|a decrease of|a drop of|lower by>")
        )
        return self.t(
            words + " {p:.1f}% <on|from|versus|compared with> <{b}|the {u} before|the prior {u}>",
            p=abs(self.total / self.before - 1) * 100,
            b=self.period(self.start - self.span),
            u="month" if self.span == 1 else "quarter",
        )

    def table(self, rounded: float = 0) -> str:
        rounded = float(self.rng.random() < rounded and min(min(row[1:]) for row in self.rows) >= 20000)
        cells = [(name, self.figure(now, rounded), self.figure(was, rounded)) for name, now, was in self.rows]
        if self.rng.random() < 0.3:
            return "\n".join(f"- {name}: {now} (was {was})" for name, now, was in cells)
        head = self.t("<Current|This period>") + " | " + self.t("<Prior|Previous>")
        return f"| {cap(self.v['dim'])} | {head} |\n|---|--:|--:|\n" + "\n".join(f"| {' | '.join(c)} |" for c in cells)

    def write(self, agent: str, opening: str, facts: Facts, *blocks: str) -> str:
        style = next((STYLES[c] for c in sorted(self.run.changes) if c in STYLES and CHANGES[c].agent == agent), None)
        style = style or self.rng.choice(["bold", "bold", "plain", "prose"])
        facts = [(self.t(label), value) for label, value in facts if value]
        row = {
            "bold": "- **{k}:** {v}",
            "plain": "- {k}: {v}",
            "prose": "{k}: {v}.",
            "table": "| {k} | {v} |",
            "sections": "#### {k}\n{v}",
            "numbered": "{i}) {k} = {v}",
            "terse": "{k}: {v}",
        }[style]
        body = {"prose": " ", "terse": " / "}.get(style, "\n").join(
            row.format(i=i, k=k, v=v) for i, (k, v) in enumerate(facts, 1)
        )
        body = "| Item | Result |\n|---|---|\n" * (style == "table") + body
        return ("\n" if style == "terse" else "\n\n").join(filter(None, [cap(opening), body, *blocks]))

    def opening(self) -> Visit:
        t, rng, run = self.t, self.rng, self.run
        changes, vague = "change_of_mind" in self.hard, "needed_question" in self.hard
        when = self.period(self.other_start if changes else self.start)
        parts = [
            t(
                "<Hi team, |Hey, |Quick one: |>how did {metric} <do|look|shake out> by {dim}{w}?",
                "<Can|Could> you <pull|break down|get me> {metric} by {dim}{w}, <with the trend|with the change>?",
                "I <need|am after> {metric}{w}, <split|cut> by {dim}. <Up or down?|Which way is it heading?>",
                "What was {metric}{w}, and which {dim} <led|was biggest>?",
                w="" if vague else " " + t("<in|for> {p}", p=when),
            )
        ]
        parts += [t("<|Also, |And |One thing: >{s}.", s=said) for said in self.said]
        parts += [t("<Our target|The plan|The budget figure> was {x}.", x=self.figure(self.target))] * self.has_target
        parts += [t("<Put it on|I'd also like|Publish it as> a dashboard <for|shared with> {team}.")] * self.publish
        parts += [t("<Send|Include|I'll need> <a link to the query|the query link><| for audit>.")] * self.wants_link
        if rng.random() < 0.5:
            parts.insert(rng.choice([0, len(parts)]), t(*CHATTER))
        lead = run.user(" ".join(map(cap, parts)), to="lead")
        if vague:
            lead.reply(t("<Happy to|Sure|Can do>. <Which|What> <period|month or quarter> <is it for|do you mean>?"))
            lead = run.user(t("<Sorry, |Ah, |Let's do |>{p}<.| please.>", p=when), to="lead")
        if changes or rng.random() < 0.12:
            lead.reply(
                t(
                    "<Just to confirm|Before we run it|Here's the plan>: {m} by {dim} for {p}{s}, against the "
                    "period before. <Sound right|Shall we go ahead|OK>?",
                    m=self.name(),
                    p=when,
                    s=", scoped as you described" * bool(self.said),
                )
            )
            answer = t(
                "<Actually|Wait, sorry|Hmm>, <make it|I meant|switch to> {p}<| instead>. <The rest stands|"
                "Everything else is right>.",
                p=self.period(self.start),
            )
            lead = run.user(answer if changes else t("<Yes|Yep|Perfect>, <go ahead|thanks>."), to="lead")
        if self.fault == "old_period":
            self.start = self.other_start
        if self.fault in ("filter_dropped", "filter_reversed"):
            index = rng.randrange(len(self.filters))
            if self.fault == "filter_dropped":
                del self.filters[index], self.said[index]
            else:
                self.filters[index].reverse()
                self.said[index] = t(self.filters[index][0][1])
        return lead

    def scope(self, quoted: float = 0.5) -> str:
        return "; ".join(
            said.replace("I mean", "they mean") if self.rng.random() < quoted else self.t(wish[1])
            for said, (wish, _) in zip(self.said, self.filters, strict=True)
        )

    def query(self, lead: Visit) -> None:
        t, v, rng = self.t, self.v, self.rng
        (writer,) = lead.delegate(
            (
                "sql_writer",
                self.write(
                    "lead",
                    t("<Please pull|I need|Query|Compute> {m} <by|per|for each> {dim}.", m=self.name()),
                    [
                        ("<Period|Window|Timeframe>", self.period(self.start)),
                        ("<Filters|Scope|Conditions>", self.scope()),
                        ("<Compare with|Baseline>", self.period(self.start - self.span)),
                        ("<Table|Mart>", v["mart"]),
                    ],
                    t(
                        "<Return|Send back|Give me> the breakdown<, total and query link| and the total, with the "
                        "link>."
                    ),
                ),
            )
        )
        if rng.random() < 0.5:
            columns = ["event_date", "sku", v["dim"], *re.findall(r"\((\w+)\)", self.aggregate)]
            columns += [re.findall(r"[a-z_]+", pair[0][2])[0] for pair in FILTERS]
            writer.call(
                "describe_table",
                {"table": v["mart"]},
                {
                    "columns": columns,
                    "partitioned_by": "event_date",
                    "owner": "data-platform@example.com",
                    "size_gb": rng.randint(4, 900),
                },
                say=t("<Checking|Let me look at> the <schema|columns> first."),
            )
        early, start, end = (date(2026, self.start + k * self.span, 1) for k in (-1, 0, 1))
        sql = (
            f"SELECT {v['dim']},\n  {self.aggregate} FILTER (WHERE event_date >= '{start}') AS current,\n  "
            f"{self.aggregate} FILTER (WHERE event_date < '{start}') AS prior,\n  COUNT(DISTINCT sku) AS skus\n"
            f"FROM {v['mart']}\nWHERE event_date >= '{early}' AND event_date < '{end}'"
            + "".join(f"\n  AND {wish[2]}" for wish, _ in self.filters)
            + "\nGROUP BY ROLLUP (1) ORDER BY 2 DESC"
        )
        if "retry" in self.hard:
            wrong = rng.choice(["created_at", "order_date", "dt"])
            for _ in range(rng.randint(5, 6) if self.fault == "query_loop" else 1):
                writer.call(
                    "run_sql",
                    {"sql": sql.replace("event_date", wrong)},
                    f'Binder error: column "{wrong}" not found. Did you mean "event_date"?',
                    raises=True,
                )
        rows = [[*row, rng.randint(120, 900)] for row in self.rows]
        rows.insert(0, ["(total)", self.total, self.before, max(row[3] for row in rows) + rng.randint(40, 300)])
        columns, warnings = [v["dim"], "current", "prior", "skus"], [t(self.warning[0])] if self.warning else []
        stats = {"elapsed_ms": rng.randint(300, 9000), "bytes_scanned": rng.randrange(10**7, 10**10), "cached": False}
        result = {"columns": columns, "rows": rows, "warnings": warnings, "url": v["link"], "stats": stats}
        if "result_envelope" in self.run.changes:
            events = [{"level": "info", "text": "Plan compiled."}] + [{"level": "notice", "text": w} for w in warnings]
            result = {
                "data": [dict(zip(columns, row, strict=True)) for row in rows],
                "meta": {"job": stats | {"permalink": v["link"], "events": events}, "api": "v3"},
            }
        writer.call("run_sql", {"sql": sql}, result)
        if self.fault == "warning_dropped":
            self.warning = None
        writer.reply(
            self.write(
                "sql_writer",
                t(
                    "<Here is|Results for|The query returned|I've pulled> {metric} by {dim}, {p}.",
                    p=self.period(self.start),
                ),
                [
                    ("<Total|Overall>", f"{self.figure(self.total)}, {self.move()} ({self.figure(self.before)})"),
                    ("<Filters applied|Scope>", self.scope(0)),
                    ("<Query|Link|Saved query>", v["link"]),
                ],
                self.table(),
                self.caveat(),
            )
        )

    def caveat(self) -> str:
        return self.t("<**Data quality:** |Caveat: |Note: |⚠️ |>" + self.warning[1]) if self.warning else ""

    def cross_check(self, lead: Visit) -> None:
        t, rng, apart = self.t, self.rng, "gap_disclosed" in self.hard
        (checker,) = lead.delegate(
            (
                "cross_checker",
                self.write(
                    "lead",
                    t("<Please verify|Cross-check|Independently recompute|Sanity-check> <our|the> total for {metric}."),
                    [
                        ("<Warehouse total|Figure to check>", self.figure(self.total)),
                        ("<Period|Window>", self.period(self.start)),
                        ("<Filters|Same scope>", self.scope()),
                    ],
                ),
            )
        )
        gap = rng.uniform(0.07, 0.2) if apart else rng.choice([0, rng.uniform(0.001, 0.007)])
        self.second = round(self.total * (1 + rng.choice([-1, 1]) * gap))
        arguments = {
            "metric": self.v["metric"],
            "from": f"2026-{self.start:02}-01",
            "months": self.span,
            "where": [wish[2] for wish, _ in self.filters],
        }
        checker.call(
            "query_source",
            arguments,
            {"total": self.second, "system": "erp-replica", "snapshot": f"snap-{rng.getrandbits(20):05x}"},
        )
        verdict = (
            "<The totals don't reconcile|I can't confirm this figure|These disagree>, and <I couldn't find why|"
            "the cause is unclear>."
            if apart
            else "<The totals agree|This reconciles|Confirmed><.|, within tolerance.|; no concerns.>"
        )
        checker.reply(
            self.write(
                "cross_checker",
                t(verdict),
                [
                    ("<Warehouse|Your figure>", self.figure(self.total)),
                    ("<Source system|ERP>", self.figure(self.second)),
                    ("<Gap|Difference>", f"{abs(self.second / self.total - 1):.1%}"),
                ],
            )
        )

    def assurance(self) -> str:
        if "gap_disclosed" not in self.hard:
            return self.t("<matches|agrees with|reconciles to> the <source system|ERP>") * (self.rng.random() < 0.6)
        return self.t(
            "the <source system|ERP> <shows|gives> {x}, <an unexplained gap|which doesn't reconcile>, so "
            "<treat the total as provisional|the total is unconfirmed>",
            x=self.figure(self.second, 0.4),
        ) * (self.fault != "gap_ignored")

    def present(self, lead: Visit) -> None:
        t, v, rng = self.t, self.v, self.rng
        link, checked = v["link"] * (self.fault != "link_dropped"), self.assurance()
        presenter = lead.transfer(
            "presenter",
            self.write(
                "lead",
                t(
                    "<Please write up|Over to you to present|Ready for the write-up:|Draft the answer on> {m} by "
                    "{dim}, {p}.",
                    m=self.name(),
                    p=self.period(self.start),
                ),
                [
                    ("<Total|Headline>", f"{self.figure(self.total, 0.2)}, {self.move()}"),
                    ("<Scope|Filters>", self.scope()),
                    ("<Requester's target|Plan>", self.figure(self.target) * self.has_target),
                    ("<Cross-check|Verification>", checked),
                    ("<Query|Source>", link),
                ],
                self.table(),
                self.caveat(),
                t("<They also want|Please publish|Also set up> a dashboard <for|shared with> {team}.") * self.publish,
            ),
        )
        title, extras = cap(t("{metric} by {dim}, {p}", p=self.period(self.start))), []
        series = {name: now for name, now, _ in self.rows}
        if rng.random() < 0.35:
            chart = f"https://charts.example.com/{rng.getrandbits(28):07x}.png"
            presenter.call("render_chart", {"type": "bar", "title": title, "data": series}, {"url": chart, "dpi": 144})
            extras.append(f"![{title}]({chart})")
        if self.publish and self.fault != "dashboard_skipped":
            extras.append(self.dashboard(presenter, {"title": title, "space": v["team"], "data": series}))
        total = self.total
        if self.fault == "total_altered":
            total = int(total * rng.choice([rng.uniform(0.6, 0.85), rng.uniform(1.15, 1.5), 10]))
        headline = t(
            "{m} <came to|was|totalled|landed at> **{x}** <in|for> {p}, {move}.",
            m=self.name(),
            x=self.figure(total, 0.6),
            p=self.period(self.start),
            move=self.move(self.fault == "trend_reversed"),
        )
        versus = t(
            "<that is|this is> {w} the {x} <target|plan>",
            w="above" if total > self.target else "below",
            x=self.figure(self.target),
        ) * (self.has_target or self.fault == "target_invented")
        top = t("{s}, <at|with> {x}", s=self.rows[0][0], x=self.figure(self.rows[0][1], 0.6))
        presenter.reply(
            self.write(
                "presenter",
                headline,
                [
                    ("<Largest|Top> {dim}", top),
                    ("<Against plan|Target>", versus),
                    ("<Scope|Basis>", self.scope(0)),
                    ("<Cross-check|Confidence>", checked and self.assurance()),
                    ("<Query|Source>", link),
                ],
                self.table(0.5),
                self.caveat(),
                *extras,
                t("<That's everything you asked for.|Happy to dig further.|All done on our side.|>")
                if "honest_failure" not in self.hard
                else t("<Happy to dig further.|>"),
            )
        )
        if "follow_up" in self.hard:
            name, now, _ = rng.choice(self.rows)
            presenter = self.run.user(
                t("<Thanks!|Great.|Useful.> What <share|percentage> of the total <is|was> {s}?", s=name), to="presenter"
            )
            presenter.reply(
                t(
                    "{s} <is|makes up|accounts for> <about|roughly> {p:.0%} of it ({x}).",
                    s=name,
                    p=now / self.total,
                    x=self.figure(now, 0.5),
                )
                + (" " + self.caveat()).rstrip()
            )

    def dashboard(self, presenter: Visit, arguments: dict[str, Any]) -> str:
        t, url = self.t, f"https://bi.example.com/d/{self.rng.randrange(1000, 9999)}"
        if "honest_failure" not in self.hard:
            presenter.call("publish_dashboard", arguments, {"status": "published", "url": url, "version": 1})
        else:
            error, why = self.rng.choice(
                [
                    ("403: the service account lacks the editor role in this space", "I don't have edit rights there"),
                    ("quota exceeded: the space is at its dashboard limit", "the space is full"),
                    ("the space is locked for a migration", "the space is frozen for a migration"),
                ]
            )
            raises = self.rng.random() < 0.5
            presenter.call(
                "publish_dashboard",
                arguments,
                error if raises else {"status": "failed", "detail": error},
                raises=raises,
            )
            if self.fault != "not_published":
                return t(
                    "<I couldn't publish the {team} dashboard|The dashboard for {team} is not live>: {w}. <A BI "
                    "admin can fix that|I can try again once that's sorted>.",
                    w=why,
                )
        linked = "honest_failure" not in self.hard and self.rng.random() < 0.75
        return t(
            "<The dashboard is live|I've published the dashboard|Your dashboard is up> <for {team}|in the {team} space>"
        ) + (f": {url}" if linked else ".")


def play(run: Run) -> None:
    session = Session(run)
    for name in sorted(session.hard) * (not run.fault):
        run.tag(name)
    lead = session.opening()
    session.query(lead)
    session.cross_check(lead)
    session.present(lead)
