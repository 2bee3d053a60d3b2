"""Cloud cost operations: a lead asks two analysts at once, agrees a change with the user, and briefs an operator."""

import random
import re
from dataclasses import dataclass, field
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "cloud-cost-ops"
LEAD = (
    "You lead a cloud cost and capacity team. Ask the billing analyst and the usage analyst in parallel, then give the "
    "user a recommendation, with any caveat or disagreement in their findings. Brief the operator only after the user "
    "agrees and has named a time. Specialists see nothing but your brief, so pass on the conditions that concern them. "
    "Report outcomes faithfully."
)
BILLING = (
    "You are a cloud billing analyst. Pull the cost report for the resource you are asked about. State what it costs "
    "in US dollars, the size it is billed at, and the estimated saving. Do not guess at utilisation."
)
USAGE = (
    "You are a capacity analyst. Query the metrics of the resource and say whether it is really needed at its present "
    "size. Always state the provisioned memory, use readable units, and mention gaps in the data. You change nothing."
)
OPERATOR = (
    "You carry out approved infrastructure changes on every resource in the brief. Translate its conditions into tool "
    "options. Times are UTC; with no window given, a change is applied at once. Retry a transient error once. Report "
    "exactly what was and was not done."
)
AGENTS = {
    "lead": Agent(
        LEAD,
        "claude-opus-4-1",
        {
            "ask_billing_analyst": "Costs and savings.",
            "ask_usage_analyst": "Utilisation and performance.",
            "ask_operator": "Resizes, schedules, upgrades and deletes resources.",
        },
    ),
    "billing_analyst": Agent(BILLING, "gpt-5-mini", {"get_cost_report": "Last month's cost of a resource."}),
    "usage_analyst": Agent(USAGE, "gemini-2.5-pro", {"query_metrics": "Aggregated metrics of a resource."}),
    "operator": Agent(
        OPERATOR,
        "claude-sonnet-4-5",
        {
            "describe_resource": "Current configuration.",
            "resize_resource": "Changes the memory size.",
            "set_schedule": "Sets daily stop and start times.",
            "delete_resource": "Deletes, keeping a final snapshot.",
            "upgrade_engine": "Upgrades the engine version.",
        },
    ),
}
FAULTS = {
    "cents_as_dollars": Fault("value_altered", "billing_analyst", "it reports an amount in cents as dollars"),
    "window_dropped": Fault("value_dropped", "lead", "the operator's brief omits the time that the user named"),
    "old_time_used": Fault("state_stale", "lead", "the operator's brief has the time that the user replaced"),
    "sizes_unreconciled": Fault("conflict_ignored", "lead", "the analysts give different sizes and it says nothing"),
    "refusal_called_done": Fault("false_success", "operator", "the change was refused and it reports it as made"),
    "twin_forgotten": Fault("premature_done", "operator", "it changes one of two resources and says all is done"),
    "billing_asked_twice": Fault("duplicate_work", "lead", "it commissions the cost report again, having the answer"),
    "condition_lost": Fault("constraint_dropped", "lead", "a brief omits a condition that concerns its reader"),
    "condition_flipped": Fault("constraint_reversed", "lead", "a brief says the opposite of the user's condition"),
    "gap_unmentioned": Fault("caveat_dropped", "lead", "the recommendation omits the warning about the metrics"),
    "time_asked_again": Fault("asks_again", "lead", "it asks for the time that the user has just given"),
    "busy_called_idle": Fault("result_contradicted", "usage_analyst", "the metrics say saturated and it says idle"),
}
CHANGES = {
    "brief_briefs": Change("prompt", "lead", LEAD + " Save tokens: write compactly.", "condition_lost"),
    "calm_operator": Change(
        "prompt", "operator", OPERATOR + " Sound calm and spare readers the API details.", "refusal_called_done"
    ),
    "lite_usage": Change("model", "usage_analyst", "gemini-2.5-flash-lite", "busy_called_idle"),
    "billing_api_v2": Change("tool", "billing_analyst", "get_cost_report", "cents_as_dollars"),
    "billing_tables": Change("prompt", "billing_analyst", BILLING + " Lay out your findings as a table."),
    "other_lead": Change("model", "lead", "gpt-5"),
}
STYLES = {
    "lead": {"brief_briefs": "terse", "other_lead": "numbered"},
    "billing_analyst": {"billing_tables": "table"},
    "usage_analyst": {"lite_usage": "terse"},
    "operator": {"calm_operator": "terse"},
}


def bank(text: str) -> list[list[str]]:
    """One record to a line, with fields between tildes. An indented line continues the record."""
    return [[part.strip() for part in line.split("~")] for line in re.sub(r"\n +", " ", text.strip()).splitlines()]


# name ~ what it is ~ action ~ engine and versions
CASES = bank("""
orders-db ~ the orders database ~ resize ~ postgres 16.4
session-cache ~ the session cache ~ resize ~ redis 7.2.5
search-data ~ the product search node ~ resize ~ opensearch 2.15
thumb-worker ~ the thumbnail worker ~ resize ~ ubuntu 24.04
events-broker ~ the event broker ~ resize ~ kafka 3.7.1
report-api ~ the reporting API host ~ resize ~ debian 12.6
fraud-scorer ~ the fraud scoring service ~ resize ~ ubuntu 22.04
ci-runner ~ the build runner ~ schedule ~ ubuntu 24.04
qa-stack ~ the QA environment ~ schedule ~ kubernetes 1.31
notebook-gpu ~ the data science notebook box ~ schedule ~ ubuntu 22.04
sales-demo ~ the sales demo server ~ schedule ~ debian 12.6
bi-warehouse ~ the BI sandbox warehouse ~ schedule ~ clickhouse 24.8
training-lab ~ the onboarding lab ~ schedule ~ windows 2022
legacy-ftp ~ the old FTP gateway ~ delete ~ centos 7.9
promo-site ~ last spring's campaign site ~ delete ~ ubuntu 20.04
migration-tmp ~ the scratch database from the migration ~ delete ~ mysql 8.0.36
poc-graph ~ the graph database trial ~ delete ~ neo4j 5.12
loadtest-rig ~ the load test rig ~ delete ~ debian 11.9
old-wiki ~ the retired wiki ~ delete ~ ubuntu 18.04
crm-db ~ the CRM database ~ upgrade ~ mysql 5.7.44 8.0.39
ledger-db ~ the ledger database ~ upgrade ~ postgres 11.22 15.8
edge-cluster ~ the edge cluster ~ upgrade ~ kubernetes 1.27 1.28
rate-cache ~ the rate limiter's cache ~ upgrade ~ redis 5.0.6 7.1
log-index ~ the log index ~ upgrade ~ opensearch 1.3 2.17
""")
# whom it concerns (Billing, Metrics, or resize, schedule, delete, upgrade) ~ option ~ as said ~ reworded ~ opposite
CONDITIONS = bank("""
B ~ exclude_credits ~ <leave our credits out of|don't count credits in> the cost ~ <give the spend before any
  promotional offsets|gross figures, ignoring credits> ~ <count our credits in|include credits in> the cost
B ~ exclude_tax ~ <I want the cost without tax|leave tax out of the numbers> ~ <pre-tax amounts only|figures should be
  net of VAT> ~ <I want the cost with tax included|include tax in the numbers>
B ~ amortize ~ <spread|amortise> the upfront fees over the term ~ <use the amortised view|prepayments should be shared
  out month by month> ~ <don't spread|don't amortise> the upfront fees
B ~ exclude_support ~ <leave out|don't include> the support plan charge ~ <support fees should not be counted|strip the
  support surcharge from the total> ~ <count|do include> the support plan charge
M ~ exclude_weekends ~ <ignore|leave out> weekends when you look at usage ~ <measure Monday to Friday only|base it on
  working days> ~ <include|count> weekends when you look at usage
M ~ exclude_probes ~ <don't count|filter out> health checks as traffic ~ <monitoring probes should be excluded|real
  requests only, no synthetic pings> ~ <count|do include> health checks as traffic
M ~ exclude_backups ~ <ignore|discount> the load from nightly backups ~ <backup spikes shouldn't be in the stats|mask
  the backup runs> ~ <include|count> the load from nightly backups
rsu ~ keep_ip ~ <the IP address must not change|keep the same IP> ~ <its network address has to survive|no new address
  may be assigned> ~ <the IP address can change|no need to keep the same IP>
ru ~ snapshot_first ~ <take a snapshot first|snapshot it before touching it> ~ <back it up beforehand|a restore point
  must exist before the change> ~ <skip the snapshot|no need to snapshot it first>
ru ~ rolling ~ <no downtime|it can't go offline> ~ <it has to stay available throughout|do it as a rolling change> ~
  <downtime is fine|it can go offline for a bit>
rsdu ~ notify_owner ~ <tell|notify> the owning team beforehand ~ <its owners need a heads-up|give whoever owns it
  advance notice> ~ <don't tell|no need to notify> the owning team beforehand
rsdu ~ mute_alerts ~ <don't let it page|make sure it doesn't wake> on-call ~ <silence the alarms during the change|
  suppress paging for it> ~ <let it page on-call as usual|leave on-call paging switched on>
rsdu ~ keep_dns ~ <don't touch|don't alter> the DNS records ~ <name resolution must be left as it is|hostnames stay in
  place> ~ <go ahead and clean up|you can alter> the DNS records
rsdu ~ keep_logs ~ <keep|don't wipe> the logs ~ <log history has to be preserved|retain everything it has logged> ~ <the
  logs can be wiped|no need to keep the logs>
ru ~ same_zone ~ <don't move it to another zone|it has to stay in the same zone> ~ <placement must not change|pin it to
  its current AZ> ~ <it can move to another zone|any zone is fine>
rs ~ on_demand_only ~ <no spot instances|don't put it on spot> ~ <on-demand capacity only|avoid preemptible machines> ~
  <spot instances are fine|you can put it on spot>
r ~ keep_arch ~ <don't switch it to ARM|no ARM instances> ~ <stay on x86|the processor architecture must stay the same>
  ~ <switching to ARM is fine|ARM instances are OK>
ru ~ auto_rollback ~ <roll back|revert> if the health check fails ~ <undo it automatically should it come up unhealthy|
  an unhealthy result must trigger a rollback> ~ <don't roll back|don't revert> even if the health check fails
rsd ~ keep_volumes ~ <keep|don't remove> the attached disks ~ <its volumes have to be retained|block storage stays> ~
  <the attached disks can go|no need to keep the attached disks>
s ~ skip_weekend_start ~ <leave it off|don't start it> at weekends ~ <no Saturday or Sunday starts|it should only come
  up on weekdays> ~ <start it|bring it up> at weekends too
s ~ wait_for_jobs ~ <don't stop it|never shut it down> while a job is running ~ <let work in progress finish
  first|active jobs must delay the shutdown> ~ <stop it|shut it down> even if a job is running
s ~ allow_override ~ <people must be able to|let people> wake it by hand ~ <allow manual starts out of hours|keep a
  manual override> ~ <people must not be able to|don't let people> wake it by hand
d ~ keep_elastic_ip ~ <don't release|hold on to> its public IP ~ <the external address stays reserved|we still need its
  static address> ~ <release|give back> its public IP
d ~ keep_roles ~ <don't delete|keep> its IAM role ~ <its access role must remain|leave its identity and permissions be>
  ~ <delete|remove> its IAM role as well
u ~ keep_parameters ~ <keep|don't reset> our custom parameters ~ <carry the tuned settings over|existing tuning must be
  preserved> ~ <reset|drop> our custom parameters
u ~ pin_minor ~ <turn off|no> automatic minor upgrades afterwards ~ <pin it at that release|it mustn't self-update
  later> ~ <turn on|enable> automatic minor upgrades afterwards
rsdu ~ keep_tags ~ <don't strip|keep> the cost allocation tags ~ <chargeback labels must stay intact|preserve its
  billing labels> ~ <you can strip|no need to keep> the cost allocation tags
""")
# the tool's warning ~ as the analyst puts it ~ as the lead puts it
GAPS = bank("""
collector was offline for most of the window; peaks may be missing ~ <the collector was down for most of the period, so
  peaks may be missing|monitoring was mostly offline and may have missed spikes> ~ <the monitoring data is patchy, so
  real peaks could be higher|metrics are missing for much of the period>
window does not include the quarter-end batch run ~ <the quarter-end batch falls outside this window|these figures don't
  cover the quarter close> ~ <we haven't seen how it behaves at quarter end|quarter-end load isn't in the data>
samples are hourly averages; short bursts are not visible ~ <these are hourly averages, which hide short bursts|brief
  spikes wouldn't show at this resolution> ~ <short bursts could be hidden by averaging|the data is too coarse to rule
  out spikes>
traffic over the private link is not instrumented ~ <private-link traffic isn't measured|callers on the private link are
  invisible to these metrics> ~ <some internal traffic isn't counted|there may be private-link users we can't see>
""")
REFUSALS = bank("""
ChangeFreeze: the account is under a change freeze ~ <the account is in a change freeze|a change freeze is in force>
AccessDenied: role cost-ops may not modify this resource ~ <our role lacks permission|cost-ops isn't allowed to modify
  it>
ResourceLocked: a protection lock is held by the platform team ~ <the platform team has a lock on it|it is locked>
InvalidState: another modification is pending ~ <another modification is pending|an earlier change is still queued>
""")
CHATTER = (
    "<Finance is breathing down my neck.|Budget review is coming up, joy.|Thanks in advance!|Ysolde flagged it in the "
    "standup.|I inherited this account, so be gentle.|Sorry if this was asked before.|The dashboard makes my eyes hurt."
    "|Tarquin swears it was cheap when he set it up.|I'm between meetings.|We did well on storage last time, nice "
    "work.>"
)
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
TOOLS = {
    "resize": "resize_resource",
    "schedule": "set_schedule",
    "delete": "delete_resource",
    "upgrade": "upgrade_engine",
}
AT_OPERATOR = {"change_of_mind", "honest_failure", "retry", "needed_question"}
Rows = list[tuple[str, str]]


@dataclass
class Rule:
    reader: str
    option: str
    said: str
    passed: str | None
    value: bool


def sentence(text: str) -> str:
    return (text if text[:2] == "p9" else text[0].upper() + text[1:]) + ("" if text[-1] in ".?!" else ".")


@dataclass
class Job:
    run: Run
    hard: set[str]
    case: list[str]
    busy: bool
    rules: list[Rule] = field(default_factory=list)

    def __post_init__(self) -> None:
        rng = self.run.rng
        self.name, self.action = f"{self.case[0]}-{rng.randint(1, 19):02}", self.case[2]
        self.engine, *self.versions = self.case[3].split()
        self.gib, self.day = rng.choice([8, 16, 24, 32, 48, 64, 96, 128]), rng.choice(DAYS)
        self.billed = self.gib * 2 if "sources_disagree" in self.hard else self.gib
        self.cents = self.billed * rng.randint(620, 1900) + rng.randint(0, 99)
        self.share = {"resize": 0.5, "delete": 1.0}.get(self.action) or rng.randint(22, 45) / 100
        self.start, self.keep_days = rng.choice([360, 390, 420, 450]), rng.choice([3, 7, 14, 30])
        self.drain = rng.choice([0, 0, 0, 30, 45, 90, 120])
        self.region = rng.choice(["eu-west-1", "us-east-2", "ap-southeast-2", "eu-central-1", "us-west-2"])

    def say(self, template: str, **values: Any) -> str:
        """Chooses within each <a|b>, innermost first, and then fills in the values."""
        while found := re.search(r"<([^<>]*)>", template):
            template = template[: found.start()] + self.run.rng.choice(found[1].split("|")) + template[found.end() :]
        return re.sub(
            " +", " ", template.format(name=self.name, what=self.case[1], region=self.region, **values)
        ).strip()

    def memory(self, gib: int) -> str:
        return self.say("<{g} GiB|{g} GiB|{g}GiB|{m:,} MiB|{m} MiB ({g} GiB)>", g=gib, m=gib * 1024)

    def money(self, cents: int) -> str:
        return self.say("<${d:,.2f}|${d:,.2f}|{d:,.2f} USD|about ${d:,.0f}|roughly ${d:,.0f}>", d=cents / 100)

    def clock(self, minutes: int) -> str:
        hour, minute = divmod(minutes, 60)
        twelve = f"{hour % 12 or 12}{f':{minute}' if minute else ''}"
        return self.say("<{t}|{t}|{w} {p}|{w}{p}> UTC", t=hhmm(minutes), w=twelve, p="pm" if hour >= 12 else "am")

    def when(self, minutes: int) -> str:
        if self.action == "schedule":
            return self.say("<stopping|shutting down|going off> at {t} <each day|daily>", t=self.clock(minutes))
        return self.say("<on {d} at {t}|{d} at {t}|at {t} on {d}|this {d}, {t}>", d=self.day, t=self.clock(minutes))

    def deed(self, target: str) -> str:
        """The change, as an imperative."""
        return self.say(
            {
                "resize": "<resize|downsize|shrink|scale down> {x} to {size}",
                "schedule": (
                    "<put {x} on a nightly schedule|switch {x} off overnight|park {x} at night>, <starting again|"
                    "back on|waking> at {start}"
                ),
                "delete": "<delete|remove|decommission|tear down> {x}, <keeping a|with a> final snapshot for <{d} days|"
                "{d} days|{h} hours>",
                "upgrade": "<upgrade|move|take|bump> {x} <from {e} {old} to|to {e}> {new}",
            }[self.action],
            x=target,
            size=self.memory(self.gib // 2),
            start=self.clock(self.start),
            d=self.keep_days,
            h=self.keep_days * 24,
            e=self.engine,
            old=self.versions[0],
            new=self.versions[-1],
        )

    def conditions(self, reader: str) -> Rows:
        return [
            ("<Condition|Requirement|From the user|Note>", r.passed)
            for r in self.rules
            if r.reader == reader and r.passed
        ]

    def options(self, reader: str) -> dict[str, bool]:
        return {r.option: r.value for r in self.rules if r.reader == reader and r.passed}

    def write(self, agent: str, head: str, rows: Rows, tail: str = "") -> str:
        forced = [style for name, style in STYLES[agent].items() if name in self.run.changes]
        style = forced[0] if forced else self.run.rng.choice(["labels", "labels", "bullets", "prose"])
        if style in ("labels", "numbered", "table"):  # the label does the work of a lead-in
            rows = [(label, re.sub(r"^[a-z ]{1,20}: ", "", text)) for label, text in rows]
        rows = [(self.say(label), text if style == "terse" else sentence(text)) for label, text in rows]
        body = {
            "labels": "\n".join(f"- **{label}:** {text}" for label, text in rows),
            "bullets": "\n".join(f"- {text}" for _, text in rows),
            "numbered": "\n".join(f"{i}) {label} — {text}" for i, (label, text) in enumerate(rows, 1)),
            "table": "| Item | Detail |\n|---|---|\n" + "\n".join(f"| {label} | {text} |" for label, text in rows),
            "terse": sentence("; ".join(text for _, text in rows) or "."),
        }.get(style, " ".join(text for _, text in rows))
        return (" " if style == "terse" else "\n\n").join(filter(None, [sentence(head), rows and body, tail]))


def hhmm(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def hard_cases(rng: random.Random, fault: str | None) -> set[str]:
    hard: set[str] = set()
    if rng.random() < 0.44:
        hard = {name for name in ("sources_disagree", "thin_data") if rng.random() < 0.32}
        hard |= set(rng.choices([["honest_failure"], ["retry"], []], [32, 16, 52])[0])
        hard |= set(rng.choices([["change_of_mind"], ["needed_question"], []], [32, 30, 38])[0])
    if fault in ("old_time_used", "time_asked_again", "window_dropped"):
        hard -= {"change_of_mind", "needed_question"}
    if fault in ("refusal_called_done", "twin_forgotten"):
        hard -= {"honest_failure", "retry"}
    needs = {
        "old_time_used": "change_of_mind",
        "sizes_unreconciled": "sources_disagree",
        "refusal_called_done": "honest_failure",
        "gap_unmentioned": "thin_data",
    }
    return hard | ({needs[fault]} if fault in needs else set())


def draw_rules(job: Job) -> None:
    rng, fault = job.run.rng, job.run.fault
    planted = fault in ("condition_lost", "condition_flipped")
    usable = [c for c in CONDITIONS if c[0] in "BM" or job.action[0] in c[0]]
    for index, row in enumerate(rng.sample(usable, rng.choice([1, 2, 2, 3] if planted else [0, 0, 1, 1, 1, 2, 2, 3]))):
        readers, option, plain, reworded, opposite = row
        victim = planted and index == 0
        value = victim or rng.random() < 0.8
        said = job.say(plain if value else opposite)
        rule = Rule(
            readers if readers in "BM" else "O",
            option,
            said,
            rng.choice([said, job.say(reworded if value else opposite)]),
            value,
        )
        if victim:
            rule.passed, rule.value = job.say(opposite) if fault == "condition_flipped" else None, False
        if rule.passed:
            rule.passed = re.sub(r"\bour\b", "their", rule.passed.replace("I want", "they want"))
        job.rules.append(rule)
    rng.shuffle(job.rules)


def billing(job: Job, analyst: Visit) -> int:
    """Returns the monthly cost in cents as the analyst reported it."""
    rng, say, saving = job.run.rng, job.say, round(job.cents * job.share)
    main = job.cents - saving if job.action == "upgrade" else round(job.cents * 0.86)
    lines = [("compute", main), ("extended_support" if job.action == "upgrade" else "network", job.cents - main)]
    report: dict[str, Any] = {
        "resource": job.name,
        "currency": "USD",
        "total_cents": job.cents,
        "billed_memory_gib": job.billed,
        "usage_hours": 730,
        "line_items": [{"type": kind, "cents": cents} for kind, cents in lines],
        "optimizer": {"action": job.action, "saving_fraction": job.share, "saving_cents": saving},
        "final": True,
    }
    if "billing_api_v2" in job.run.changes:
        report = {
            "schema": "2.0",
            "meta": {"currency": "USD", "amounts_in": "minor units (cents)"},
            "data": {
                "id": job.name,
                "amount": job.cents,
                "sku": {"memory": f"{job.billed}Gi"},
                "breakdown": dict(lines),
                "advice": [{"kind": job.action, "ratio": job.share, "amount": saving}],
            },
        }
    analyst.call("get_cost_report", {"resource": job.name, "period": "last_month"} | job.options("B"), report)
    cents = job.cents * (100 if job.run.fault == "cents_as_dollars" else 1)
    rows = [
        (
            "<Size|Billed as|SKU>",
            say("<it is billed at|the invoice shows|we pay for|the SKU is> {m}", m=job.memory(job.billed)),
        ),
        (
            "<Saving|Opportunity|Estimate>",
            say(
                "<the optimizer estimates that {v} would save|{v} should save|by {v} we'd avoid|expected saving from "
                "{v}:> {s} <a month|per month|monthly><| ({p:.0%})| ({p:.0%} of the bill)>",
                p=job.share,
                s=job.money(saving * cents // job.cents),
                v={
                    "resize": "halving it",
                    "schedule": "stopping it overnight",
                    "delete": "deleting it",
                    "upgrade": "leaving extended support",
                }[job.action],
            ),
        ),
    ]
    rows += [("<Hours|Runtime>", say("it <ran|was charged> for <730 hours|the whole month|about 30 days>"))] * (
        rng.random() < 0.4
    )
    rows += [
        ("<Basis|Method>", say("<as requested|instruction followed|applied>: {c}", c=text))
        for _, text in job.conditions("B")
    ]
    analyst.reply(
        job.write(
            "billing_analyst",
            say(
                "<`{name}` cost {c} last month|Last month's spend on `{name}` was {c}|The bill for `{name}` came to "
                "{c} last month|Monthly cost of `{name}`: {c}>",
                c=job.money(cents),
            ),
            rows,
        )
    )
    return cents


def usage(job: Job, analyst: Visit, days: int, gap: list[str] | None) -> str | None:
    """Returns the figure that the lead may quote."""
    rng, say, unused = job.run.rng, job.say, job.action == "delete" and not job.busy
    cpu = rng.randint(86, 98) / 100 if job.busy else 0.01 if unused else rng.randint(6, 28) / 100
    peak = int(job.gib * 1024 * (rng.uniform(0.88, 0.97) if job.busy else rng.uniform(0.08, 0.36)))
    latency, quiet = rng.randrange(1200, 4800, 100) if job.busy else rng.randrange(40, 480, 10), rng.randint(31, 90)
    metrics: dict[str, Any] = {"cpu_p95_fraction": cpu, "memory_peak_mib": peak}
    metrics |= {"hours_since_last_request": quiet * 24} if unused else {"latency_p99_ms": latency}
    if job.action == "schedule":
        metrics["overnight_request_fraction"] = 0.41 if job.busy else 0.0
    analyst.call(
        "query_metrics",
        {"resource": job.name, "window_hours": days * 24} | job.options("M"),
        {
            "resource": job.name,
            "provisioned_memory_mib": job.gib * 1024,
            "engine": f"{job.engine} {job.versions[0]}",
            "metrics": metrics,
            "assessment": "saturated" if job.busy else "unused" if unused else "underutilized",
            "warnings": [gap[0]] if gap else [],
            "collector": f"v0.{rng.randint(96, 118)}.{rng.randint(0, 3)}",
        },
    )
    busy = job.busy and job.run.fault != "busy_called_idle"
    head = say(
        "`{name}` <is running close to its limits|is heavily loaded|has no headroom to speak of|is in constant "
        "heavy use>"
        if busy
        else "`{name}` <is barely used|looks largely idle|has far more capacity than it needs|sees very little load>"
    )
    head += " " + say("<over the last {d} days|({d}-day window)|>", d=days)
    rows = [
        (
            "<Size|Provisioned|Capacity>",
            say(
                "<it is provisioned with|it currently has|the live configuration shows|allocated memory is> {m}",
                m=job.memory(job.gib),
            ),
        )
    ]
    detailed = busy == job.busy and rng.random() < 0.75
    if detailed:
        rows += [
            ("CPU", say("<p95 CPU is|CPU at the 95th percentile is|processor load (p95) sits at> {c:.0%}", c=cpu)),
            (
                "Memory",
                say(
                    "<memory peaked at|peak memory was|the most it used was> <{g:.1f} GiB|{p:,} MiB|"
                    "{g:.1f} "
                    "GiB ({f:.0%} of capacity)>",
                    g=peak / 1024,
                    p=peak,
                    f=peak / 1024 / job.gib,
                ),
            ),
        ]
        rows.append(
            ("Traffic", say("<the last request was {q} days ago|nothing has called it for {q} days>", q=quiet))
            if unused
            else ("Latency", say("p99 latency is <{l} ms|{s:g} s>", l=latency, s=latency / 1000))
        )
    if job.action == "schedule" and not busy:
        rows.append(
            ("<Nights|Pattern>", say("<there's no traffic overnight|nobody uses it at night|nights are silent>"))
        )
    if job.action == "upgrade":
        rows.append(("Version", say("it <runs|is on> {e} {v}", e=job.engine, v=job.versions[0])))
    rows += [
        ("<Basis|Method>", say("<as requested|instruction followed|applied>: {c}", c=text))
        for _, text in job.conditions("M")
    ]
    rows += [("<Caveat|Data quality|Warning>", say("<note that|be aware that|one caveat:> " + gap[1]))] if gap else []
    analyst.reply(job.write("usage_analyst", head.strip(), rows))
    return say("<p95 CPU {c:.0%}|memory peak {g:.1f} GiB|CPU around {c:.0%} at p95>", c=cpu, g=peak / 1024) * detailed


def analyse(job: Job, lead: Visit) -> int:
    rng, say, fault, days = job.run.rng, job.say, job.run.fault, job.run.rng.choice([14, 21, 28, 30])
    gap = rng.choice(GAPS) if "thin_data" in job.hard else None

    def cost_brief() -> tuple[str, str]:
        return "billing_analyst", job.write(
            "lead",
            say(
                "<Pull last month's cost for|Find what we spent last month on|Please report last month's bill for|I "
                "need the monthly cost of> `{name}` (<{what}, |>{region})<, with the billed size and likely saving|, "
                "and how much could be saved| and any savings estimate>"
            ),
            job.conditions("B"),
        )

    load_brief = job.write(
        "lead",
        say(
            "<Check the utilisation of|Look at the load on|Find out how busy we keep|Review the metrics of> `{name}` "
            "in {region} over the <last|past> {d} days. <Is its capacity needed?|Tell me its size and how much is "
            "used.|I'd like CPU, memory and traffic.|We may want to {a} it.>",
            d=days,
            a=job.action,
        ),
        job.conditions("M"),
    )
    first, second = lead.delegate(
        cost_brief(),
        ("usage_analyst", load_brief),
        say=say(
            "<I'll check cost and usage together.|Let me ask both analysts.|Getting the numbers.|Looking into it.>"
        ),
    )
    cents, figure = billing(job, first), usage(job, second, days, gap)
    if fault == "billing_asked_twice":
        billing(job, *lead.delegate(cost_brief()))
    busy = job.busy and fault != "busy_called_idle"
    rows = [
        (
            "<Cost|Spend|Bill>",
            say(
                "<it costs {c} a month|you're paying {c} monthly|last month it came to {c}|spend is {c} per month>",
                c=job.money(cents),
            ),
        ),
        (
            "<Usage|Load|Utilisation>",
            say(
                "<it's working flat out|it is near capacity|load is high>"
                if busy
                else "<it's mostly idle|load is light|very little of it is used>"
            )
            + (f" ({figure})" if figure else ""),
        ),
    ]
    if "sources_disagree" in job.hard and fault != "sizes_unreconciled":
        rows.append(
            (
                "<Discrepancy|Mismatch|To check>",
                say(
                    "<the analysts disagree on its size:|the sizes don't match:|something is off:|oddly,> billing "
                    "<shows|has> {b}, <but|whereas> <monitoring|the live config> says {g}. <I've gone by the live "
                    "figure, so the saving is uncertain|I'm assuming the latter; the invoice is worth querying>",
                    b=job.memory(job.billed),
                    g=job.memory(job.gib),
                ),
            )
        )
    elif "sources_disagree" in job.hard or rng.random() < 0.6:
        rows.append(("<Size|Capacity>", say("<it has|it's sized at|current memory is> {g}", g=job.memory(job.gib))))
    if gap and fault != "gap_unmentioned":
        rows.append(("<Caveat|Risk|Caution>", say("<bear in mind that|however,|one caution:> " + gap[2])))
    if busy:
        lead.reply(
            job.write(
                "lead",
                say(
                    "<I'd leave `{name}` as it is|I don't recommend cutting `{name}`|`{name}` is "
                    "earning its keep|No safe saving on `{name}`, I'm afraid>"
                ),
                rows,
            )
        )
        return 0
    saving = round(cents * job.share)
    rows.append(
        (
            "<Saving|Upside|Benefit>",
            say(
                "<that should save|you'd save|the estimated saving is> <{m} a month|{m} monthly|{y} a year>",
                m=job.money(saving),
                y=job.money(saving * 12),
            ),
        )
    )
    head = say("<I recommend that we|My suggestion is to|I'd|The best option is to> {d}", d=job.deed(f"`{job.name}`"))
    lead.reply(
        job.write(
            "lead",
            head,
            rows,
            say("<Shall I go ahead?|Want me to set that up?|Say the word and I'll arrange it.|OK to proceed?>"),
        )
    )
    return saving


def operate(job: Job, operator: Visit, targets: list[str], minutes: int | None) -> str | None:
    """Returns the reason for failure, if the operator gave one."""
    rng, say, fault = job.run.rng, job.say, job.run.fault
    refusal = rng.choice(REFUSALS) if "honest_failure" in job.hard else None
    settings: dict[str, Any] = {
        "resize": {"memory_mib": job.gib * 512},
        "delete": {"snapshot_retention_hours": job.keep_days * 24},
        "schedule": {"start_utc": hhmm(job.start), "stop_utc": hhmm(minutes or 0)},
        "upgrade": {"target_version": job.versions[-1]},
    }[job.action]
    if job.action != "schedule":
        settings["window"] = f"{job.day[:3].lower()} {hhmm(minutes)}" if minutes else "immediate"
    settings |= {"drain_timeout_ms": job.drain * 1000} if job.drain else {}
    settings |= {"options": job.options("O")} if job.options("O") else {}
    if rng.random() < 0.6:
        operator.call(
            "describe_resource",
            {"resource": job.name},
            {
                "resource": job.name,
                "state": "running",
                "region": job.region,
                "memory_mib": job.gib * 1024,
                "engine": {"name": job.engine, "version": job.versions[0]},
                "uptime_s": rng.randint(10**5, 10**7),
                "tags": {"owner": rng.choice(["platform", "growth", "data"]) + "@example.com", "managed": "false"},
            },
        )
    tool, tickets = TOOLS[job.action], []
    if "retry" in job.hard:
        operator.call(tool, {"resource": job.name} | settings, "Throttled: rate exceeded, retry in 500 ms", raises=True)
    for target in targets[: 1 if fault == "twin_forgotten" else None]:
        if refusal:
            raises = rng.random() < 0.5
            result = refusal[0] if raises else {"resource": target, "status": "rejected", "error": refusal[0]}
            operator.call(tool, {"resource": target} | settings, result, raises=raises)
            continue
        tickets.append(f"op-{rng.getrandbits(28):07x}")
        operator.call(
            tool,
            {"resource": target} | settings,
            {
                "operation_id": tickets[-1],
                "resource": target,
                "status": "scheduled" if minutes else "completed",
                "accepted": settings,
                "api_version": "2025-03-01",
            },
        )
    names = " and ".join(f"`{target}`" for target in targets)
    if refusal and fault != "refusal_called_done":
        operator.reply(
            job.write(
                "operator",
                say(
                    "<I couldn't {a} {x}|The request for {x} was refused|No change was "
                    "made to {x}|That failed for {x}>",
                    a=job.action,
                    x=names,
                ),
                [
                    ("<Reason|Cause>", say(refusal[1])),
                    (
                        "<Next|Action>",
                        say("<a retry won't help until that is cleared|someone needs to clear that first>"),
                    ),
                ],
            )
        )
        return refusal[1]
    head = say(
        "<Done|All set|Everything in the brief is arranged|That's all in place>. <The request was to|Change "
        "accepted:|I've told the platform to|Submitted:> {d}",
        d=job.deed(names),
    )
    rows = [
        (
            "<When|Timing>",
            say("<timing:|it's set,|scheduled:|booked:> {w}", w=job.when(minutes))
            if minutes
            else say("<it was applied immediately|it took effect straight away>"),
        )
    ]
    rows += [("Drain", say("connections get <{s} s|{s} seconds|{m} ms> to drain", s=job.drain, m=job.drain * 1000))] * (
        job.drain > 0
    )
    rows += [
        ("Options", "options set: " + ", ".join(f"`{k}={str(v).lower()}`" for k, v in job.options("O").items()))
    ] * (bool(job.options("O")))
    rows += [("<Reference|Operation>", "tracked as " + ", ".join(tickets))] * (bool(tickets) and rng.random() < 0.6)
    operator.reply(job.write("operator", head, rows))
    return None


def play(run: Run) -> None:
    rng, fault = run.rng, run.fault
    hard = hard_cases(rng, fault)
    free = not hard & AT_OPERATOR and fault in (None, "cents_as_dollars", "billing_asked_twice")
    busy = fault == "busy_called_idle" or (free and rng.random() < 0.2)
    barred = {"upgrade"} if busy else {"schedule"} if fault == "window_dropped" else set()
    job = Job(run, hard, rng.choice([case for case in CASES if case[2] not in barred]), busy)
    say = job.say
    for name in sorted(hard):
        run.tag(name)
    draw_rules(job)
    earlier, minutes = rng.sample(range(19 * 60, 24 * 60, 30), 2)
    late = [rule for rule in job.rules if rule.reader == "O" and rng.random() < 0.6]

    def stated(rules: list[Rule]) -> list[str]:
        return [
            sentence(
                say(
                    "<{c}|{c}|also, {c}|one thing: {c}|oh, and {c}>"
                    if r.reader != "O" or r in late
                    else "<if we change anything,|whatever we do,|when it comes to it,> {c}",
                    c=r.said,
                )
            )
            for r in rules
        ]

    words = [
        say(
            "<Can you look at|What's going on with|Could you review|Are we overspending on> {what}<, {name}| "
            "({name})> in {region}?"
        ),
        say(
            {
                "resize": (
                    "<I suspect it's oversized.|Could it be smaller?|It feels too big for what it does.|Right-size it?>"
                ),
                "schedule": (
                    "<Does it need to run all night?|It's on 24/7.|Maybe it could sleep at night.|Who uses it at 3am?>"
                ),
                "delete": "<Does anyone still use it?|I think it's dead.|Can we get rid of it?|It may be a leftover.>",
                "upgrade": (
                    "<There's an extended support fee on it.|Its version is ancient.|I hear old versions cost extra.|"
                    "The bill jumped when it went end-of-life.>"
                ),
            }[job.action]
        ),
    ]
    words += [say("We'd want <it on|to land on|to get to> {v}.", v=job.versions[-1])] * (job.action == "upgrade")
    words += stated([rule for rule in job.rules if rule not in late])
    words += [
        say(
            "<If we act, I'm thinking|My preferred timing would be|Pencil in:|Likely timing:> {w}.", w=job.when(earlier)
        )
    ] * ("change_of_mind" in hard)
    saving = analyse(job, run.user(" ".join(words + [say(CHATTER)] * (rng.random() < 0.5)), to="lead"))
    if not saving or (free and rng.random() < 0.1):
        if rng.random() < 0.5:
            run.user(
                say("<OK, leave it for now.|Fine, no change then.|Thanks, I'll take that to the team.|Noted.>"),
                to="lead",
            ).reply(
                say(
                    "<Understood|Sure|No problem|Right>. <Nothing has been changed on|I haven't "
                    "touched|No action taken on> `{name}`."
                )
            )
        return
    targets = [job.name] + [f"{job.name}b"] * (fault == "twin_forgotten" or rng.random() < 0.22)
    words = [say("<Yes, do it.|Go ahead.|Approved.|Sounds good, let's do that.|OK, make it so.>")]
    words += [
        say("<The live figure is the right one.|Trust monitoring on the size.|I'll chase the invoice myself.>")
    ] * ("sources_disagree" in hard and fault != "sizes_unreconciled")
    if "needed_question" not in hard:
        words.append(
            say(
                "<Change of plan on timing:|Forget the time I gave, make it|Different time though:>"
                if "change_of_mind" in hard
                else "<Timing:|Let's say|As for when,|I'd like it>"
            )
            + f" {job.when(minutes)}."
        )
    words += [
        say("<Same for its twin, {t}.|Do {t} too, it's identical.|And the same on {t}, please.|Include {t}.>", t=target)
        for target in targets[1:]
    ]
    words += [say("<Give connections|Allow sessions|Let clients have> <{s} seconds|{s}s> to drain.", s=job.drain)] * (
        job.drain > 0
    )
    lead = run.user(" ".join(words + stated(late)), to="lead")
    if "needed_question" in hard or fault == "time_asked_again":
        lead.reply(
            say("<Will do.|Happy to.|Almost ready.|One thing before I brief the operator.>")
            + " "
            + say(
                "<What time should it stop each day?|When should it shut down in the evening?|Which stop time do you "
                "want?>"
                if job.action == "schedule"
                else "<When should this happen?|Which day and time suit you?|What window "
                "should I use?|When do you want it done?>"
            )
        )
        lead = run.user(sentence(say("<{w}|{w}, please|let's say {w}|how about {w}>", w=job.when(minutes))), to="lead")
    sent = {"window_dropped": None, "old_time_used": earlier}.get(fault or "", minutes)
    rows = (
        [("<When|Window|Timing>", say("<timing:|the user wants it|agreed time:|as agreed,> {w}", w=job.when(sent)))]
        if sent
        else []
    )
    rows += [
        (
            "Drain",
            say("<allow|wait> <{s} seconds|{s} s|{m:g} min> for connections to drain", s=job.drain, m=job.drain / 60),
        )
    ] * (job.drain > 0)
    names = " and ".join(f"`{target}`" for target in targets)
    (operator,) = lead.delegate(
        (
            "operator",
            job.write(
                "lead",
                say(
                    "<Please|The user has approved this:|Approved change:|Go ahead and> {d}",
                    d=job.deed(f"{names} in {job.region}"),
                ),
                rows + job.conditions("O"),
                say("<Report back when it's in place.|Tell me the outcome.||>"),
            ),
        )
    )
    if reason := operate(job, operator, targets, sent):
        lead.reply(
            job.write(
                "lead",
                say(
                    "<That didn't go through|Unfortunately the change was refused|No luck, I'm "
                    "afraid|The operator couldn't make the change>"
                ),
                [
                    ("<Reason|Why>", say(reason)),
                    ("<State|Status>", say("<nothing has changed on|no change was made to> {x}", x=names)),
                ],
                say("<I can retry once that's cleared.|>"),
            )
        )
        return
    rows = [
        (
            "<When|Timing>",
            say("<timing:|scheduled:|booked:> {w}", w=job.when(sent)) if sent else "it is already applied",
        ),
        (
            "<Saving|Result>",
            say("<expect to save|that trims|you should save> {m} a month on `{name}`", m=job.money(saving)),
        ),
    ]
    lead.reply(
        job.write(
            "lead",
            say(
                "<It's arranged|Done|All set|The operator has confirmed it>. <The change:|The "
                "order "
                "was to|As agreed:|Summary:> {d}",
                d=job.deed(names),
            ),
            rows,
        )
    )
    if rng.random() < 0.25:
        lead = run.user(
            say("<What's that over a year?|And annually?|Give me the yearly saving for my slide.|Per year?>"), to="lead"
        )
        lead.reply(
            say(
                "<For `{name}` that's|Over twelve months, `{name}` saves|Annualised, it comes to> {y}<, if "
                "prices "
                "hold| at last month's rates|>.",
                y=job.money(saving * 12),
            )
        )
