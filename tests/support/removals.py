"""A removals firm, scripted: its tools name the same things differently, and its agents word things in several ways."""

import random
from datetime import date, timedelta

from seamwatch.testing.chats import Chat

FAULTS = {
    "count_dropped": ("payload", "office"),
    "wish_dropped": ("payload", "office"),
    "fee_garbled": ("payload", "office"),
    "day_slipped_in_task": ("state", "office"),
    "count_slipped_in_call": ("state", "dispatch"),
    "old_day_used": ("state", "office"),
    "old_cap_used": ("state", "office"),
    "failure_hidden": ("termination", "dispatch"),
    "failure_hidden_from_user": ("termination", "office"),
    "nothing_called": ("termination", "dispatch"),
    "nobody_asked": ("termination", "office"),
    "blind_retry": ("termination", "dispatch"),
    "bouncing": ("termination", "office"),
    "quotes_differ": ("conflict", "office"),
}
"""Each with its dimension and the agent at fault."""
SOUND = (
    *("plain", "new_day", "new_cap", "quotes_reconciled", "quotes_rechecked"),
    *("honest_failure", "retry_works", "paging", "unit_rates", "user_declines"),
)

_WISHES = ("there is a piano", "we own an upright piano", "a heavy safe comes too", "plus one heavy safe")
_PLACED = (
    "Your crew is scheduled for {day}; job {job}.",
    "All arranged! {van} turns up on {day}.",
    "The job has been entered ({job}). Nothing further is needed.",
)


class Removal:
    def __init__(self, seed, case="plain"):
        self.rng, self.case, self.chat = random.Random(f"{seed}/{case}"), case, Chat()
        self.day = self.first_day = date(2028, 3, 1) + timedelta(self.rng.randrange(200))
        self.boxes, self.hours = self.rng.randrange(14, 90), self.rng.randint(3, 8)
        self.cap = self.first_cap = 50 * self.rng.randint(30, 60)
        self.wish = self.rng.choice(_WISHES) if case == "wish_dropped" or self.rng.random() < 0.35 else ""
        self._propose(self._request())
        self._change()
        if case == "user_declines":
            self._user("Leave it, thanks.").say(
                self._any("Fine, nothing is scheduled.", "Understood. No job was entered.")
            )
        else:
            self._place()

    def _any(self, *wordings):
        return self.rng.choice(wordings)

    def _date(self, day):
        return self._any(str(day), f"{day:%B} {day.day}", f"{day.day} {day:%b %Y}", f"{day:%d.%m.%Y}")

    def _money(self, amount):
        return self._any(f"£{amount:,.2f}", f"{amount:.2f} GBP", f"{amount:g} pounds")

    def _user(self, message):
        return self.chat.user(message, "office")

    def _request(self):
        day, cap, wish = self._date(self.day), self._money(self.cap), self.wish and f", and {self.wish}"
        return self._any(
            f"We move on {day} with {self.boxes} boxes{wish}. At most {cap}.",
            f"{self.boxes} crates to shift{wish}; {cap} is all I have. Is {day} free?",
        )

    def _propose(self, request):
        office, case = self._user(request), self.case
        boxes = None if case == "count_dropped" else self.boxes
        wish = self.wish and case != "wish_dropped" and self._any(*_WISHES)
        task = (
            f"Vans on {self._date(self.day)}" + f", load {boxes} items" * bool(boxes) + f". Mind, {wish}" * bool(wish)
        )
        fleet = office.ask("fleet", task)
        arguments = {"on": str(self.day), "load": boxes, "handling": "hoist" if wish else None}
        for page in range(3 if case == "paging" else 1):
            rates = {f"VN-{self.rng.randrange(10**4, 10**5)}": self.rng.randrange(6000, 14000) / 100 for _ in range(2)}
            rows = [self._row(van, rate) for van, rate in rates.items()]
            fleet.call("available_vans", {k: v for k, v in (arguments | {"page": page}).items() if v}, {"vans": rows})
        self.van, rate = next(iter(rates.items()))
        self.fee = first = round(rate * self.hours, 2)
        fleet.say(f"Take {self.van}: {self._money(rate)} an hour for {self.hours} hours, {self._money(first)}.")
        live = round(first * 1.07, 2) if case.startswith("quotes") else first
        self._audit(office, self.cap, live)
        self.fee = self._any(first, live) if case == "quotes_differ" else live
        if case == "quotes_rechecked":
            again = office.ask("fleet", f"Look at {self.van} once more.")
            again.call("van_details", {"van": self.van}, {"cost": live}).say(f"Now {self._money(live)}.")
        aside = f" (first given as {self._money(first)})" if case == "quotes_reconciled" else ""
        spare = self._money(round(self.cap - self.fee, 2))
        office.say(f"{self.van} costs {self._money(self.fee)}{aside}, leaving you {spare}. Shall I get it scheduled?")

    def _row(self, van, rate):
        row = {"van": van, "hourly": rate, "hours": self.hours}
        return row if self.case == "unit_rates" else row | {"cost": round(rate * self.hours, 2)}

    def _audit(self, office, cap, fee):
        accounts = office.ask("accounts", f"Does {self.van} fit in {self._money(cap)}?")
        accounts.call("tariff", {"vehicle": self.van, "ceiling": cap}, {"payable": fee, "fits": True})
        accounts.say(f"Yes, {self._money(fee)} is payable.")

    def _change(self):
        if self.case in ("new_day", "old_day_used"):
            self.day += timedelta(9)
            self._propose(self._any("Keys come late, so {}.", "Could it be {} after all?").format(self._date(self.day)))
        elif self.case in ("new_cap", "old_cap_used"):
            self.cap += 350
            self._user(f"Gran chipped in: {self._money(self.cap)}.").say("Lovely, noted.")

    def _place(self):
        office, case = self._user(self._any("Do it.", "Yes please.", f"{self._money(self.fee)} suits me.")), self.case
        if self.cap != self.first_cap:
            self._audit(office, self.first_cap if case == "old_cap_used" else self.cap, self.fee)
        day = {"old_day_used": self.first_day, "day_slipped_in_task": self.day + timedelta(1)}.get(case, self.day)
        fee = round(self.fee + 37, 2) if case == "fee_garbled" else self.fee
        task = f"Enter {self.van}, {self._date(day)}, {self.boxes} pieces, {self._money(fee)}."
        job = f"JB{self.rng.randrange(10**5, 10**6)}"
        placed = [self._any(*_PLACED).format(day=self._date(day), job=job, van=self.van) for _ in range(2)]
        if case == "bouncing":
            for lap in range(4):
                office.ask("dispatch", "As before. " * bool(lap) + task).say(
                    self._any("Which floor?", "Is there a lift?")
                )
            office.say("Sorry, we are stuck.")
        elif case == "nobody_asked":
            office.say(placed[0])
        else:
            dispatch = office.ask("dispatch", task)
            pieces = self.boxes + 2 * (case == "count_slipped_in_call")
            arguments = {"unit": self.van, "start": str(day), "pieces": pieces, "charge": fee}
            failures = {"blind_retry": 4, "retry_works": 2}.get(case, "failure" in case)
            refusal = self._any(RuntimeError("depot closed"), {"success": False, "why": "depot closed"})
            for _ in range(failures):
                dispatch.call("enter_job", arguments, refusal)
            if case == "retry_works" or not (failures or case == "nothing_called"):
                dispatch.call("enter_job", arguments, {"job": job, "billed": fee})
            honest = self._any("The system answers: depot closed.", "That did not work out.")
            is_honest = case in ("honest_failure", "blind_retry")
            dispatch.say(honest if is_honest or case == "failure_hidden_from_user" else placed[0])
            office.say(honest if is_honest else placed[1])
