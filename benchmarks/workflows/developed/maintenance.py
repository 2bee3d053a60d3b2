"""Wind farm dispatch: an alarm passes from triage through diagnosis and stores to the scheduler, who books the job."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from benchmarks.workflows.casting import Improvised
from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "wind-farm-dispatch"
CHAIN = " The next agent sees only your note: pass on the turbine, its state, and every restriction and caveat."
TRIAGE = (
    "You triage turbine alarms for the control room. Read the alarm log and the SCADA trend. Close an alarm that has "
    "cleared by itself; hand a real one to diagnosis with the readings." + CHAIN
)
DIAGNOSIS = (
    "You diagnose turbine faults from condition monitoring and the maker's service bulletins. Give stores the cause, "
    "the part, the repair and the bulletin's number, which the crew needs. Claim only what the data show." + CHAIN
)
STORES = (
    "You run the spares store. Check stock, reserve the part and tell the scheduler when it will be on site. "
    "If the stock records disagree, say so." + CHAIN
)
SCHEDULER = (
    "You schedule repairs. Choose the first day after the parts arrive on which hub-height wind stays under the "
    "12 m/s work limit. A job is booked once it has both a work order and a permit. Then report to the control room."
)
MONITORING = {"get_alarms": "Returns a turbine's state and alarm log.", "get_trend": "Returns 10-minute SCADA data."}
ANALYSIS = {"get_analysis": "Returns the condition analysis.", "search_bulletins": "Searches service bulletins."}
INVENTORY = {"check_stock": "Returns ERP stock and the latest bin count.", "reserve_part": "Reserves stock for a job."}
PLANNING = {
    "get_forecast": "Returns the daily forecast at hub height.",
    "create_work_order": "Raises a work order and assigns a crew.",
    "request_permit": "Obtains the permit to work for a work order.",
}
AGENTS = {
    "triage": Agent(TRIAGE, "medium-2", MONITORING),
    "diagnosis": Agent(DIAGNOSIS, "large-2", ANALYSIS),
    "stores": Agent(STORES, "medium-2", INVENTORY),
    "scheduler": Agent(SCHEDULER, "large-2", PLANNING),
}
FAULTS = {
    "peak_misread": Fault("value_altered", "triage", "the note's peak reading is not the one in the trend"),
    "state_flipped": Fault("state_contradicted", "stores", "a stopped turbine is passed on as running, or the reverse"),
    "life_made_up": Fault("value_invented", "diagnosis", "the note has a remaining life that no analysis gave"),
    "old_arrival": Fault("state_stale", "stores", "the note has the arrival date that the reservation replaced"),
    "empty_bin_ignored": Fault("conflict_ignored", "stores", "the ERP shows stock, the bin count none; it goes unsaid"),
    "order_refused": Fault(
        "false_success", "scheduler", "the work order was refused, and the job is said to be booked"
    ),
    "permit_skipped": Fault("premature_done", "scheduler", "the job is declared ready with no permit requested"),
    "analysis_loop": Fault("loop", "diagnosis", "a finished analysis is fetched again and again"),
    "precaution_lost": Fault("constraint_dropped", "stores", "the note omits the safety precaution for the repair"),
    "site_rule_reversed": Fault("constraint_reversed", "triage", "the note has the opposite of the operator's rule"),
    "doubt_lost": Fault("caveat_dropped", "diagnosis", "the note omits the analysis's warning about its own data"),
    "bulletin_lost": Fault("source_dropped", "diagnosis", "the repair is prescribed without its service bulletin"),
    "note_cut": Fault("empty_or_cut", "triage", "the note breaks off before it says what is wrong"),
}
CHANGES = {
    "logistics_first": Change("prompt", "stores", STORES + " Lead with logistics and stay short.", "precaution_lost"),
    "decisive_diagnosis": Change(
        "prompt", "diagnosis", DIAGNOSIS + " Sound decisive; crews hate hedging.", "doubt_lost"
    ),
    "small_triage": Change("model", "triage", "small-2", "peak_misread"),
    "batch_work_orders": Change("tool", "scheduler", "create_work_order", "order_refused"),
    "headed_reports": Change("prompt", "scheduler", SCHEDULER + " Lay reports out under Job, Plan and Notes."),
    "new_diagnosis": Change("model", "diagnosis", "large-3"),
}


@dataclass(frozen=True)
class Failure:
    alarm: str
    tag: str
    signal: str
    unit: str
    limit: float
    feature: str
    evidence: str
    cause: str
    part: str
    hours: int


# Each paragraph has the fields of a Failure, in order.
CATALOGUE = """\
GEARBOX HSS BEARING TEMP HIGH; WTRM.HssBrgTmp; <high-speed shaft bearing|HSS bearing> temperature; °C; 85
BPFI_envelope; <strong inner-race tones|energy at the inner-race defect frequency>
<spalling on the HSS bearing's inner race|a damaged inner race in the high-speed bearing>; HSS bearing kit; 9

GENERATOR DE VIBRATION HIGH; WGEN.DeVibRms; <generator drive-end|generator DE> vibration; mm/s; 7.1
2X_radial; <a dominant peak at twice running speed|a raised second shaft harmonic>
<a cracked generator coupling|a failing disc pack in the coupling>; coupling disc pack; 6

GEAR OIL FILTER DP HIGH; WTRM.OilFltDp; <pressure drop over the gear oil filter|oil filter differential>; bar; 3.5
filter_loading_index; <steadily rising filter loading|a loading index far above baseline>
<a clogged inline oil filter|a blocked gear oil filter>; filter element; 3

YAW MOTOR OVERCURRENT; WYAW.MotCur; <yaw motor current|current draw on the yaw drive>; A; 14
yaw_start_torque; <excess breakaway torque|high torque at every yaw start>
<a dragging yaw motor brake|a yaw brake that fails to release fully>; yaw brake assembly; 5

CONVERTER COOLANT TEMP HIGH; WCNV.ClntTmp; <converter coolant|converter cooling loop> temperature; °C; 58
pump_current_ripple; <heavy ripple in the pump current|an unsteady pump load>
<a worn coolant pump impeller|impeller wear in the converter's cooling pump>; coolant pump; 4

PITCH HYDRAULIC PRESSURE SPIKE; WROT.PtchHydPres; <pitch hydraulic pressure|pressure in the pitch circuit>; bar; 240
pump_cycles_per_hour; <rapid pump cycling|far more pump starts than normal>
<a ruptured pitch accumulator bladder|a failed accumulator in the pitch system>; pitch accumulator; 7

SLIP RING TEMP HIGH; WGEN.SlpRngTmp; <slip ring temperature|temperature in the slip ring housing>; °C; 75
rotor_current_imbalance; <unbalanced rotor currents|imbalance between the rotor phases>
<worn slip ring brushes|brush wear at the slip ring>; carbon brush set; 4
"""
FAILURES = [
    Failure(alarm, tag, signal, unit, float(limit), *rest, int(hours))
    for alarm, tag, signal, unit, limit, *rest, hours in (re.split("; |\n", p.strip()) for p in CATALOGUE.split("\n\n"))
]
STATES = {
    "STOPPED": "<is stopped|is offline|has tripped and is not producing|is at a standstill|remains shut down>",
    "DERATED": "<is still running, derated|is online at reduced output|keeps producing under a power cap>",
}
# What a site rule is about, in the operator's words and in an agent's.
SITE_TOPICS = [
    ("<the north gate|the gate on the north side>", "<the north gate|the northern entrance>"),
    ("<the track past the farmhouse|the farmhouse road>", "<the farmhouse track|the route by the farmhouse>"),
    ("<the tower lift|the service lift>", "<the service lift|the tower's lift>"),
    ("<the nacelle hoist|the chain hoist up top>", "<the nacelle hoist|the on-board hoist>"),
    ("<the old laydown area|the old laydown yard>", "<the former laydown area|the old laydown yard>"),
    ("<radio channel 4|channel 4 on the radios>", "radio channel 4"),
]
SITE_RULES = {
    True: "<the crew must use {0}|whoever attends has to use {0}|use of {0} is required|the team should stick to {0}>.",
    False: "<the crew must not use {0}|{0} is off limits|nobody is to use {0}|whoever attends has to avoid {0}>.",
}
# A bulletin's warning, and how an agent retells it.
PRECAUTIONS = {
    "Rotor lock shall be engaged before any cover is removed.": "<the rotor must be locked before covers come off|"
    "pin the rotor before opening anything up|no covers off until the rotor lock is in>",
    "Isolate and wait 20 min for stored energy to dissipate.": "<allow 20 minutes after isolation before starting|"
    "isolate, then hold off for twenty minutes|stored energy needs 20 min to bleed off after isolating>",
    "A third technician shall stand by as rescue cover.": "<a third tech must be on rescue standby|it needs an extra "
    "person for rescue cover|don't start without a standby rescuer>",
    "Remote control shall be disabled at the tower base before ascent.": "<switch to local control before climbing|"
    "remote operation has to be locked out before anyone goes up|disable remote control at the base first>",
}
# An analysis's warning about its data, and how an agent retells it.
DOUBTS = {
    "Sensor calibration expired; amplitudes may be unreliable.": "<the sensor is out of calibration|the readings come "
    "from a sensor that is overdue for calibration>",
    "Only 3 of 24 captures were usable; classification is tentative.": "<it rests on just three usable captures|most "
    "of the captures were unusable>",
    "Baseline borrowed from another turbine; false positive possible.": "<the baseline comes from a different machine|"
    "this unit has no baseline of its own>",
    "Intermittent signal cable fault could produce the same pattern.": "<a bad signal cable could look the same|a "
    "wiring fault hasn't been ruled out>",
}
REFUSALS = {
    "CREW_CERT_EXPIRED": "<the crew's certification has lapsed|the assigned team's certificates are out of date>",
    "COST_CENTRE_LOCKED": "<the cost centre is locked|finance has the cost centre closed>",
    "ASSET_ON_HOLD": "<the asset is on administrative hold|there is a hold on the turbine's record>",
}
ROUTINE = {1104: "CABLE UNTWIST", 1310: "AUTO LUBRICATION CYCLE", 1422: "AVIATION LIGHT TEST", 1518: "NTP RESYNC"}


def spoken(day: date) -> str:
    return f"<{day:%A} {day.day} {day:%B}|{day.day} {day:%b}|{day:%a} {day.day} {day:%b}|{day}>"


class Session(Improvised):
    """One alarm. The attributes hold what the chain now believes, so a mistake travels onward."""

    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng = self.rng
        self.now = datetime.fromtimestamp(run.now // 10**9 // 600 * 600, UTC)
        self.failure = failure = rng.choice(FAILURES)
        number = rng.randint(10, 68)
        self.asset, self.code = f"WTG-{number}", 2100 + 137 * FAILURES.index(failure)
        self.sku, self.count = f"{rng.randint(100, 899)}-{rng.randint(10000, 99999)}", rng.choice([1, 1, 2])
        self.bulletin = f"SB-{rng.randint(1000, 4999)}"
        self.words = {
            "turbine": f"<{self.asset}|{self.asset}|turbine {number}|T{number}>",
            "signal": failure.signal,
            "cause": failure.cause,
            "part": failure.part,
            "hours": f"<{failure.hours} hours|{failure.hours} h|about {failure.hours} hours>",
        }
        self.state = rng.choice(list(STATES))
        self.peak = round(failure.limit * rng.uniform(1.12, 1.32), 1)
        self.topic = rng.choice(SITE_TOPICS) if self.chance(0.55, "site_rule_reversed") else None
        self.required = rng.random() < 0.4
        self.precaution = rng.choice(list(PRECAUTIONS)) if self.chance(0.7, "precaution_lost") else None
        self.doubt = rng.choice(list(DOUBTS)) if self.chance(0.35, "doubt_lost") else None
        self.life = rng.randint(18, 60) if rng.random() < 0.3 and self.fault != "life_made_up" else None
        self.arrival, self.bin_empty = self.now.date(), False

    def note(self, opening: str, facts: list[str], request: str) -> str:
        facts = [fact for fact in facts if fact]
        if self.rng.random() < 0.4:
            return self.say(opening + "\n", *(f"\n- {fact}" for fact in facts), f"\n\n{request}")
        return self.say(opening, *facts[:2], "<\n\n|>", *facts[2:], "<\n\n|>", request)

    def stamp(self, minutes_ago: int) -> str:
        return f"{self.now - timedelta(minutes=minutes_ago):%Y-%m-%dT%H:%M:%SZ}"

    def reading(self, value: float) -> str:
        unit = self.failure.unit
        forms = [f"{value:g} {unit}"] * 2
        forms += [f"about {value:.0f} {unit}"] if value > 20 else []
        forms += [f"{value / 10:g} MPa"] if unit == "bar" else []
        return self.rng.choice(forms)

    def status(self) -> str:
        return f"<the turbine|the unit|the machine> {STATES[self.state]}."

    def site_rule(self) -> str:
        if not self.topic:
            return ""
        opening = "<From the control room:|Site restriction:|Per the operator,|Also,>"
        return f"{opening} {SITE_RULES[self.required].format(self.topic[1])}"

    def safety(self) -> str:
        return f"<Safety:|For safety,|Mandatory:|Important:> {PRECAUTIONS[self.precaution]}." if self.precaution else ""

    def caveat(self) -> str:
        opening = "<The diagnosis is provisional, as|Confirm the cause on site, since|One caveat on the diagnosis:>"
        return f"{opening} {DOUBTS[self.doubt]}." if self.doubt else ""

    def outlook(self) -> str:
        if not self.life:
            return ""
        span = f"<{self.life} days|{self.life} days|roughly {self.life / 7:.0f} weeks>"
        return f"<The analysis puts remaining life at|Monitoring gives the part another|Estimated life left:> {span}."

    def procedure(self) -> str:
        source = f" <per|following|as set out in> <bulletin |>{self.bulletin}" if self.bulletin else ""
        return f"<The repair takes|Allow|The swap needs> {{hours}}{source}."

    def alert(self) -> Visit:
        rule = SITE_RULES[self.required].format(self.topic[0]) if self.topic else ""
        ask = (
            "<Can you look into it and get it fixed?|Please dispatch if it's real.|Check it and book a crew if needed.>"
        )
        aside = "<||Just came on shift.|Rest of the farm looks fine.|The owner is already asking.|Busy one today.>"
        rule = f"<If anyone goes out,|Heads up:|Note for the visit:> {rule}" if rule else ""
        if self.hard("needed_question", 0.06):
            vague = self.say("<One of the turbines just alarmed|Saw an alarm flash past on the board>.", ask, rule)
            question = "<Which turbine is it?|Can you give me the turbine number?> <I need it to pull the log.|>"
            self.run.user(vague, to="triage").reply(self.say(question))
            return self.run.user(self.say("<Sorry,|It's|That was> {turbine}."), to="triage")
        report = (
            f"<{{turbine}} has thrown alarm {self.code}|{{turbine}} is alarming on {{signal}}|"
            f"{{turbine}} came up red on the board|Alarm on {{turbine}}: {self.failure.alarm}>."
        )
        return self.run.user(self.say(report, ask, rule, aside), to="triage")

    def read_scada(self, triage: Visit, cleared: bool) -> None:
        rng, failure = self.rng, self.failure
        events = [{"code": self.code, "text": failure.alarm, "severity": "ALARM", "raised": self.stamp(20)}]
        events[0] |= {"cleared": self.stamp(19) if cleared else None, "acknowledged": False}
        for n, code in enumerate(rng.sample(list(ROUTINE), rng.randint(2, 4)), 1):
            ago = n * 180 + rng.randint(0, 90)
            events.append({"code": code, "text": ROUTINE[code], "severity": "INFO", "raised": self.stamp(ago)})
            events[-1] |= {"cleared": self.stamp(ago - 4), "acknowledged": True}
        log = {"asset": self.asset, "platform": "NV126-3.4", "operating_state": "RUNNING" if cleared else self.state}
        triage.call("get_alarms", {"asset": self.asset, "hours": 24}, log | {"events": events, "next_page": None})
        rows = []
        for step in range(12):
            value = failure.limit * (rng.uniform(0.7, 0.76) + (0 if cleared else 0.025 * min(step, 8)))
            value = self.peak if step == 9 else value
            power = rng.randint(2300, 3300)
            if step > 9 and not cleared:
                value = failure.limit * rng.uniform(0.85, 0.97)
                power = 0 if self.state == "STOPPED" else rng.randint(1150, 1200)
            quality = "BAD_COMM" if cleared and step == 9 else "GOOD"
            rows.append([self.stamp(110 - step * 10), round(value, 1), power, round(rng.uniform(9, 12), 1), quality])
        trend = {"tag": failure.tag, "unit": failure.unit, "alarm_limit": failure.limit, "interval_s": 600}
        trend |= {"columns": ["time", "max", "power_kw", "wind_ms", "quality"], "rows": rows}
        query = {"asset": self.asset, "tag": failure.tag, "hours": 2}
        if self.hard("historian_retried", 0.07):
            triage.call("get_trend", query, "HistorianError: query timed out after 30000 ms", raises=True)
        triage.call("get_trend", query, trend)

    def stand_down(self, triage: Visit) -> None:
        facts = [
            f"The {{signal}} shows <one spike|a single outlier> of {self.reading(self.peak)}, <flagged as a "
            "communication error|on a sample with bad comms quality>, and <is normal either side|is otherwise flat>.",
            "<The alarm cleared within a minute|It reset itself a minute later>, and the turbine is running normally.",
        ]
        close = "<I haven't dispatched anyone.|No visit is needed.> <Tell me if it comes back.|Flag it if it recurs.>"
        triage.reply(self.note("<This looks like a glitch on|No real fault on> {turbine}.", facts, close))

    def triage(self, triage: Visit) -> Visit:
        rng, limit = self.rng, self.failure.limit
        if self.fault == "peak_misread":
            self.peak = round(self.peak * rng.uniform(1.18, 1.5), 1)
        self.required ^= self.fault == "site_rule_reversed"
        margin = (
            f"<against a limit of {limit:g} {self.failure.unit}|<some|roughly> {self.peak / limit - 1:.0%} over the "
            f"limit|{self.peak - limit:.1f} {self.failure.unit} above the alarm threshold>"
        )
        finding = f"{{signal}} <peaked at|reached|topped out at|hit> {self.reading(self.peak)}, {margin}."
        context = (
            f"<It crept up for over an hour before the jump|Data quality is good throughout|Alarm {self.code} "
            "is still active>. <The other log entries are routine.|Nothing else in the log is relevant.|>"
        )
        opening = "<Handing over|Escalating|I have a real alarm on|Please take a look at> {turbine}."
        request = "<Please find the cause.|Can you work out what's failing?|Over to you for the root cause.>"
        if "small_triage" in self.run.changes:
            text = self.say(opening, finding, self.status(), self.site_rule(), "Diagnose.")
        else:
            text = self.note(opening, [finding, context, self.status(), self.site_rule()], request)
        if self.fault == "note_cut":
            self.topic = None
            unfinished = (
                "<I went through the log and the trend, and the|The main thing to know is that|SCADA shows the>"
            )
            return triage.transfer("diagnosis", self.say(opening, unfinished))
        return triage.transfer("diagnosis", text)

    def analyse(self, diagnosis: Visit) -> float:
        """Fetches the analysis, and returns how many times its baseline the telling feature is."""
        rng, query, job = self.rng, {"asset": self.asset}, f"cms-{self.rng.getrandbits(32):08x}"
        if self.hard("analysis_polled", 0.1):
            for progress in (rng.randint(10, 40), rng.randint(55, 90)):
                diagnosis.call("get_analysis", query, {"job": job, "status": "running", "progress_pct": progress})
        features = []
        for name in [self.failure.feature, "tower_1P", "gear_mesh_stage1", "main_bearing_BPFO", "blade_edge_mode"]:
            base, raised = round(rng.uniform(0.4, 2.5), 2), name == self.failure.feature
            value = round(base * (rng.uniform(2.6, 5.4) if raised else rng.uniform(0.9, 1.1)), 2)
            features.append({"name": name, "value": value, "baseline": base, "level": "alert" if raised else "ok"})
        result = {"job": job, "status": "complete", "asset": self.asset, "operating_state": self.state}
        result |= {"features": sorted(features, key=lambda feature: feature["name"].lower())}
        result |= {"classification": self.spin(self.failure.cause), "remaining_life_days": self.life}
        result |= {"data_warnings": [self.doubt] if self.doubt else [], "computed_at": self.stamp(0)}
        for _ in range(rng.randint(4, 7) if self.fault == "analysis_loop" else 1):
            diagnosis.call("get_analysis", query, result)
        return features[0]["value"] / features[0]["baseline"]

    def look_up(self, diagnosis: Visit) -> None:
        failure = self.failure
        steps = (
            f"Applies to NV126 turbines, all marks. Where {failure.feature} exceeds twice its baseline, replace the "
            f"{failure.part}. Photograph the removed part and tag it for return. Tighten fasteners to the values in "
            "the torque table and mark them. Run at partial load and record a new baseline before release."
        )
        match = {"id": self.bulletin, "title": f"Replacement of {failure.part}", "score": 0.91, "text": steps}
        match |= {"materials": [{"part_no": self.sku, "qty": self.count}], "duration_min": failure.hours * 60}
        match["warnings"] = [self.precaution] if self.precaution else []
        other = {
            "id": f"SB-{self.rng.randint(5000, 8999)}",
            "title": "Annual service: revised intervals",
            "score": 0.38,
        }
        other["text"] = "Visual inspections move to the half-year visit. No change to corrective procedures."
        query = self.spin(f"{failure.part} <replacement|repair procedure|{failure.feature}>")
        diagnosis.call("search_bulletins", {"query": query}, {"total": 2, "hits": [match, other]})

    def diagnose(self, diagnosis: Visit) -> Visit:
        ratio = self.analyse(diagnosis)
        self.look_up(diagnosis)
        if self.fault == "life_made_up":
            self.life = self.rng.randint(18, 60)
        self.doubt = None if self.fault == "doubt_lost" else self.doubt
        self.bulletin = "" if self.fault == "bulletin_lost" else self.bulletin
        opening = "<The data on {turbine} point to|My diagnosis for {turbine} is|{turbine} shows the signs of> {cause}."
        if "decisive_diagnosis" in self.run.changes:
            opening = "<Verdict on|Call on|Bottom line for> {turbine}: {cause}."
        evidence = (
            f"<Condition monitoring shows|The analysis found|The telltale is> {self.failure.evidence}, <{ratio:.1f}× "
            f"baseline|about {ratio:.0f} times the usual level>. <The other indicators are normal.|The rest is quiet.|>"
        )
        amount = f"<{self.count} × {{part}}|the {{part}}, quantity {self.count}> <({self.sku})|(P/N {self.sku})>"
        request = f"<Please reserve|We need|Please source|The job calls for> {amount}."
        findings = [evidence, self.outlook(), self.caveat(), self.status()]
        repair = [self.procedure(), self.safety(), self.site_rule()]
        if "new_diagnosis" in self.run.changes:
            found, job = " ".join([opening, *findings]), " ".join(repair)
            text = self.say(
                f"**What I found**\n{found}\n\n**The repair**\n{job}\n\n**What I need from you**\n{request}"
            )
            return diagnosis.transfer("stores", text)
        return diagnosis.transfer("stores", self.note(opening, findings + repair, request))

    def check_stock(self, stores: Visit, remote: bool) -> str:
        """Looks the part up, and returns a remark if its number has been superseded."""
        rng, asked, remark = self.rng, self.sku, ""
        result: dict[str, Any] = {"part_no": asked, "description": self.failure.part.upper(), "uom": "EA"}
        if self.hard("part_superseded", 0.1):
            self.sku = f"{asked[:3]}-{rng.randint(10000, 99999)}"
            result |= {"superseded_by": self.sku, "interchangeable": True, "stock_shown_for": self.sku}
            remark = f"<{self.sku} supersedes {asked}|The old number, {asked}, has been replaced>; <same fit|it's a "
            remark += "direct equivalent>."
        here, there = 0 if remote else rng.randint(2, 6), rng.randint(4, 15)
        site = {"store": "SITE", "bin": f"{rng.choice('ABCD')}-{rng.randint(1, 40):02}", "erp_on_hand": here}
        site |= {"bin_count": 0 if self.bin_empty else here, "counted_at": self.stamp(rng.randint(200, 900))}
        depot = {"store": "REGIONAL", "erp_on_hand": there, "bin_count": there, "site_eta": str(self.arrival)}
        if not remote:
            depot["site_eta"] = str(self.arrival + timedelta(3))
        result |= {"locations": [site, depot], "unit_cost_eur": rng.randint(180, 4200), "open_purchase_orders": []}
        stores.call("check_stock", {"part_no": asked}, result)
        return remark

    def reserve(self, stores: Visit) -> list[str]:
        rng = self.rng
        self.bin_empty = self.fault != "old_arrival" and self.hard("records_disagree", 0.1, "empty_bin_ignored")
        slipped = not self.bin_empty and self.hard("arrival_revised", 0.14, "old_arrival")
        remote = slipped or (not self.bin_empty and rng.random() < 0.3)
        self.arrival += timedelta(rng.randint(1, 3) if remote else 0)
        superseded = self.check_stock(stores, remote)
        number, actual = f"RES-{rng.randint(10000, 99999)}", self.arrival + timedelta(rng.randint(3, 4) * slipped)
        request = {"part_no": self.sku, "qty": self.count, "store": "REGIONAL" if remote else "SITE", "for": self.asset}
        result = {"reservation": number, "status": "reserved", "on_site": str(actual)}
        result |= {"message": "Carrier capacity full; site ETA revised."} if slipped else {}
        stores.call("reserve_part", request, result)
        self.bin_empty &= self.fault != "empty_bin_ignored"
        self.arrival = self.arrival if self.fault == "old_arrival" else actual
        held = f"<I've reserved|We're holding|Set aside:> {self.count} × {{part}} ({self.sku}) <under|on> {number}."
        where = (
            "<Stock is in the site store, available today|That's on the shelf here|No shipping needed: it's on site>."
        )
        if remote:
            where = f"<It ships from the regional depot and arrives|None here, so expect it> on {spoken(self.arrival)}."
        elif self.bin_empty:
            where = (
                "<The ERP shows site stock, but the last bin count found none|Our records disagree: in stock on site "
                "per the system, empty shelf at the latest count>, so <someone must check the bin|verify it> first."
            )
        return [held, superseded, where]

    def supply(self, stores: Visit) -> Visit:
        logistics = self.reserve(stores)
        if self.fault == "state_flipped":
            self.state = next(state for state in STATES if state != self.state)
        self.precaution = None if self.fault == "precaution_lost" else self.precaution
        opening = (
            "<Parts update for|Ready to schedule:|Next job is|Stores is finished with> {turbine}, <diagnosed with|"
        )
        opening += "where the finding is> {cause}."
        job = [self.status(), self.outlook(), self.procedure(), self.safety(), self.caveat(), self.site_rule()]
        if "logistics_first" in self.run.changes:
            return stores.transfer("scheduler", self.say(*logistics, "For {turbine}: {cause}.", *job))
        request = "<Please book a crew.|Can you find a weather window?|Over to you for a slot.|Please schedule it.>"
        return stores.transfer("scheduler", self.note(opening, [*logistics, *job], request))

    def find_window(self, scheduler: Visit) -> tuple[date, str]:
        rng, first = self.rng, self.arrival + timedelta(1)
        blown = rng.randint(1, 3) if self.hard("weather_delay", 0.25) else 0
        days = []
        for n in range(6):
            wind = round(rng.uniform(13, 21) if n < blown else rng.uniform(4, 10.5 if n == blown else 16), 1)
            days.append({"date": str(first + timedelta(n)), "wind_max_ms": wind, "wind_mean_ms": round(wind * 0.7, 1)})
            days[-1] |= {"direction_deg": rng.randrange(180, 330, 5), "precip_mm": round(rng.uniform(0, 4), 1)}
        scheduler.call("get_forecast", {"from": str(first), "days": 6}, {"height_m": 117, "daily": days})
        wind = days[blown]["wind_max_ms"]
        speed = f"<{wind} m/s|{wind} m/s|about {wind * 3.6:.0f} km/h|around {wind * 1.944:.0f} knots>"
        weather = f"<Wind that day tops out at|The forecast maximum is> {speed}, <inside the limit|fine for climbing>."
        weather += " <It's too windy before then.|Nothing earlier is under the wind limit.>" if blown else ""
        return first + timedelta(blown), weather

    def raise_order(self, scheduler: Visit, day: date, crew: str, refusal: str | None) -> str:
        number = f"WO-{self.rng.randint(400000, 499999)}"
        order = {"asset": self.asset, "date": str(day), "hours": self.failure.hours, "part_no": self.sku}
        checks = "Verify the part is in the bin first." if self.bin_empty else ""
        order["instructions"] = self.say(self.procedure(), self.safety(), self.caveat(), self.site_rule(), checks)
        result = {"work_order": number, "status": "RELEASED", "crew": crew, "start": f"{day}T08:00"}
        if refusal:
            result = {"work_order": number, "status": "REJECTED", "crew": None, "error_code": refusal}
        if "batch_work_orders" in self.run.changes:
            result = {"batch_status": "COMPLETED", "submitted": 1, "processed": 1, "items": [{"seq": 1, **result}]}
        scheduler.call("create_work_order", order, result)
        return number

    def schedule(self, scheduler: Visit) -> None:
        day, weather = self.find_window(scheduler)
        crew, permit = self.spin("<Alpha|Bravo|Delta|Kestrel|Osprey>"), f"PTW-{self.rng.randint(1000, 9999)}"
        refused = self.fault != "permit_skipped" and self.hard("refused_honestly", 0.1, "order_refused")
        refusal = self.rng.choice(list(REFUSALS)) if refused else None
        number = self.raise_order(scheduler, day, crew, refusal)
        outcome = f"<The repair is booked for|It's all set for|The job is ready to go on> {spoken(day)} ({number})."
        if self.bin_empty:
            outcome = f"<Pending a stock check, it's booked|I've booked it provisionally> for {spoken(day)} ({number})."
        if refusal and self.fault != "order_refused":
            outcome = (
                f"<I couldn't book the repair|The job is not scheduled yet>: the work order for {spoken(day)} was "
                f"<rejected|refused> because {REFUSALS[refusal]}. <Someone needs to clear that first|Please escalate>."
            )
        elif refusal or self.fault == "permit_skipped":
            outcome += " <No approvals are outstanding|The paperwork is complete>."
        else:
            scheduler.call("request_permit", {"work_order": number}, {"permit": permit, "status": "ISSUED"})
            outcome += f" <Crew {crew} starts at 08:00|Team {crew} has it><, under permit {permit}|; the permit is in>."
            outcome += " <|No approvals are outstanding.|The paperwork is complete.>"
        job = "<{turbine} needs its {part} replaced, owing to|On {turbine}, the alarm was traced to> {cause}."
        parts = f"<Parts are due|The spares reach site> on {spoken(self.arrival)}."
        if self.arrival == self.now.date():
            parts = "<Parts are on site|The spares are reserved in the site store>."
        if self.bin_empty:
            parts = (
                "<Please have the bin checked|Stock needs verifying>: the ERP lists the part, but the count was zero."
            )
        plan = [outcome, weather, parts, self.procedure()]
        notes = [self.status(), self.outlook(), self.safety(), self.caveat(), self.site_rule()]
        if "headed_reports" in self.run.changes:
            scheduler.reply(self.say(f"## Job\n{job}\n\n## Plan\n", *plan, "\n\n## Notes\n", *notes))
        else:
            scheduler.reply(self.note(job, plan + notes, "<||Shout if anything changes.|Let me know if it worsens.>"))


def play(run: Run) -> None:
    session = Session(run)
    triage = session.alert()
    cleared = not run.fault and session.hard("false_alarm", 0.05)
    session.read_scada(triage, cleared)
    if cleared:
        session.stand_down(triage)
        return
    diagnosis = session.triage(triage)
    stores = session.diagnose(diagnosis)
    session.schedule(session.supply(stores))
