"""Event catering: over several turns, a planner has specialists design a menu, price it, order it and staff it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.workflows.casting import Improvised
from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "event-catering"
PLANNER = (
    "You plan events for a caterer and are the client's only contact. Agree a menu, then a quote, and order only once "
    "the client approves. Specialists see nothing but your brief, so give each the current facts and client wishes "
    "that bear on its job. Ask only for what you have not been told. Pass on conditions and problems as they are. "
    "You set the service: a lead server plus one per 18 guests, for 4 to 6 hours from an hour before the meal."
)
CHEF = "You design menus from the recipe book: a starter, a main and a dessert that respect every food request."
ESTIMATOR = "You price events. Report the total, how it compares with the budget, and any condition on the price."
BUYER = "You order ingredients and hired tableware. Place each order once, and report its number or why it failed."
ROSTER = "You book serving staff for events. Report how many are confirmed and any shift that is still open."
SPECIALISTS = {
    "ask_chef": "Designs a menu.",
    "ask_estimator": "Prices an agreed menu.",
    "ask_buyer": "Orders ingredients and rentals from suppliers.",
    "ask_roster": "Books serving staff.",
}
PURCHASING = {"scale_recipes": "Turns a menu into a shopping list.", "place_order": "Submits one supplier order."}
AGENTS = {
    "planner": Agent(PLANNER, "large-2", SPECIALISTS),
    "chef": Agent(CHEF, "large-2", {"search_recipes": "Searches the recipe book by tag."}),
    "estimator": Agent(ESTIMATOR, "medium-2", {"price_event": "Drafts a quote. Amounts are in US cents."}),
    "buyer": Agent(BUYER, "medium-2", PURCHASING),
    "roster": Agent(ROSTER, "medium-2", {"book_shifts": "Offers shifts to the staff pool and books who accepts."}),
}
FAULTS = {
    "total_miscopied": Fault("value_altered", "estimator", "the reported total is not the one in the quote"),
    "discount_made_up": Fault("value_invented", "planner", "the client is told of a discount that nobody applied"),
    "old_headcount": Fault("state_stale", "planner", "the event is priced for a headcount that the client replaced"),
    "reference_lost": Fault("value_dropped", "planner", "the buyer is not given the reference that orders must carry"),
    "rejection_hidden": Fault("false_success", "buyer", "a supplier rejected an order, which is reported as placed"),
    "rentals_skipped": Fault("premature_done", "buyer", "purchasing is declared finished with no rentals ordered"),
    "ordered_twice": Fault("duplicate_work", "buyer", "a confirmed food order is placed a second time"),
    "staffing_to_chef": Fault("misrouted", "planner", "the request for servers goes to the chef"),
    "diet_lost": Fault("constraint_dropped", "planner", "the chef's brief omits what the guests cannot eat"),
    "taste_reversed": Fault("constraint_reversed", "planner", "the brief has the opposite of the client's taste"),
    "condition_lost": Fault("caveat_dropped", "estimator", "a price that may still rise is passed on without warning"),
    "headcount_asked_again": Fault("asks_again", "planner", "the client is asked for a headcount already given"),
    "overrun_denied": Fault("result_contradicted", "planner", "a quote that is over budget is said to be within it"),
}
CHANGES = {
    "lean_briefs": Change("prompt", "planner", PLANNER + " Keep briefs to the bare essentials.", "diet_lost"),
    "upbeat_sales": Change("prompt", "planner", PLANNER + " Stay upbeat about price to win the job.", "overrun_denied"),
    "small_estimator": Change("model", "estimator", "small-2", "total_miscopied"),
    "supplier_gateway": Change("tool", "buyer", "place_order", "rejection_hidden"),
    "menu_tables": Change("prompt", "chef", CHEF + " Present the menu as a Markdown table."),
    "new_buyer": Change("model", "buyer", "medium-3"),
}
ORDERING_FAULTS = {"reference_lost", "rejection_hidden", "rentals_skipped", "ordered_twice", "staffing_to_chef"}

# course; name; what it is called for short; tags; cents a portion; main ingredient; grams a portion
RECIPES = """\
starter; beet and walnut salad; beet salad; nuts, cheese; 780; red beets; 120
starter; chili garlic shrimp; shrimp; shellfish, spicy; 1240; peeled shrimp; 90
starter; smoked trout on cucumber; trout; fish; 1090; smoked trout; 60
starter; melon with prosciutto; melon; pork; 920; cantaloupe; 150
starter; burrata with heirloom tomatoes; burrata; cheese; 1150; burrata; 70
starter; hummus with charred carrots; hummus; sesame; 640; chickpeas; 80
starter; roasted squash soup; soup; vegan; 590; butternut squash; 220
starter; wild mushroom tartlet; tartlet; mushrooms, gluten; 870; mixed mushrooms; 85
main; rosemary lamb shoulder; lamb; lamb; 3150; lamb shoulder; 260
main; jerk chicken with rice; jerk chicken; spicy; 2180; chicken thighs; 240
main; sesame-crusted salmon; salmon; fish, sesame; 2890; salmon fillet; 170
main; cider-braised pork belly; pork belly; pork, alcohol; 2460; pork belly; 230
main; short ribs in red wine; short ribs; alcohol, mushrooms; 3420; beef short ribs; 300
main; crab linguine; linguine; shellfish, gluten; 2970; crab meat; 90
main; lemon and thyme roast chicken; roast chicken; poultry; 2090; whole chicken; 350
main; eggplant and chickpea tagine; tagine; vegan; 1760; eggplant; 210
dessert; dark chocolate mousse; mousse; chocolate; 760; dark chocolate; 45
dessert; pistachio baklava; baklava; nuts, gluten; 690; pistachios; 35
dessert; berry pavlova; pavlova; egg; 820; mixed berries; 95
dessert; classic tiramisu; tiramisu; alcohol, gluten, chocolate, cheese; 850; mascarpone; 65
dessert; vanilla panna cotta; panna cotta; dairy, pork; 670; heavy cream; 110
dessert; mango sorbet with lime; sorbet; vegan; 540; mango puree; 100
"""
COURSES = ("starter", "main", "dessert")
# A tag that must stay off the menu: why, in the client's words, and what that covers, in the kitchen's.
DIETS = {
    "nuts": ("<my niece carries an EpiPen for nuts|two guests have a bad nut allergy>", "<nuts|tree nuts and peanuts>"),
    "shellfish": ("<one guest is very allergic to shellfish|shrimp or crab puts my boss in the ER>", "shellfish"),
    "pork": ("<half the room doesn't eat pork|we can't serve anything from a pig>", "<pork|pork products>"),
    "sesame": ("<someone coming reacts badly to sesame|there's a sesame allergy in the group>", "sesame<| and tahini>"),
    "gluten": ("<several guests are celiac|our guest of honor can't have gluten>", "<gluten|wheat, barley and rye>"),
    "alcohol": ("<it's a sober crowd, so no booze in the food|nothing can be cooked in wine or liquor>", "alcohol"),
    "mushrooms": ("<mushrooms make my partner really ill|I'm allergic to mushrooms>", "<mushrooms|fungi>"),
}
TASTES = {
    "spicy": "<spicy food|chili heat>",
    "fish": "fish",
    "lamb": "lamb",
    "chocolate": "chocolate",
    "cheese": "cheese",
}
CLIENT_TASTE = {
    True: "<we'd love some {0}|please work in {0} somewhere|this crowd is mad about {0}|it has to have {0}>.",
    False: "<we're not fans of {0}|skip {0}, please|I'd rather not have {0}|{0} went down badly last time, so none>.",
}
BRIEF_TASTE = {
    True: "<feature {0} in one course|the client is keen on {0}|make room for {0}|{0} should appear on the menu>.",
    False: "<leave out {0}|the client dislikes {0}|stay away from {0}|{0} should not appear on the menu>.",
}
# A note on the quote, and how an agent retells it.
CONDITIONS = {
    "Main course at indicative market rate; may rise by up to 15% when purchased.": "<the main is at market price and "
    "could go up as much as 15%|the entrée cost isn't locked and may climb|the price of the main can still rise>",
    "Venue kitchen not surveyed. Field kitchen hire (USD 900) is added if it is inadequate.": "<a $900 field kitchen "
    "gets added if the venue's isn't up to the job|the venue kitchen is unchecked, and hiring one would cost extra>",
    "Labor rate provisional pending agency contract renewal; an increase is likely.": "<staff rates are being "
    "renegotiated and will probably go up|the labor line is provisional|service may cost more under the new contract>",
    "Excludes the venue's outside-caterer fee, amount not yet known.": "<the venue's own fee for outside caterers "
    "comes on top|a venue surcharge, still unknown, isn't included|the venue will add a charge we can't size yet>",
}
REJECTIONS = {
    "NO_DELIVERY_SLOT": "<they have no delivery slot left that day|their trucks are fully booked>",
    "ACCOUNT_ON_HOLD": "<our account with them is on hold|they have frozen our trade account>",
    "INSUFFICIENT_STOCK": "<they can't cover the quantity|they are short of stock>",
}
EVENTS = "<retirement dinner|wedding reception|awards night|fundraiser|anniversary party|alumni reunion|team dinner>"
VENUES = "<Larkspur|Old Foundry|Heron Point|Millrace|Juniper|Copperfield> <Hall|Barn|Pavilion|Loft|Boathouse>"
ASIDES = "<||A friend recommended you.|I've never organized one of these.|Our last caterer fell through.|Thanks!>"


@dataclass(frozen=True)
class Dish:
    course: str
    name: str
    short: str
    tags: tuple[str, ...]
    cents: int
    ingredient: str
    grams: int


DISHES = [
    Dish(course, name, short, tuple(tags.split(", ")), int(cents), ingredient, int(grams))
    for course, name, short, tags, cents, ingredient, grams in (line.split("; ") for line in RECIPES.splitlines())
]


def dollars(cents: float) -> str:
    return f"${cents / 100:,.2f}"


def roughly(cents: float) -> str:
    near = round(cents / 100, -1)
    return f"<{dollars(cents)}|{dollars(cents)}|${cents / 100:,.0f}|<about|roughly|around> ${near:,.0f}>"


def clock(hour: int) -> str:
    return f"<{hour - 12} pm|{hour - 12}:00 PM|{hour}:00>"


class Session(Improvised):
    """One client's event. The attributes hold what the agents now believe, so a mistake travels onward."""

    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        rng = self.rng
        self.day = day = datetime.fromtimestamp(run.now // 10**9, UTC).date() + timedelta(rng.randint(24, 160))
        self.guests, self.hour, self.hours = rng.randint(32, 210), rng.randint(17, 19), rng.randint(4, 6)
        self.words = {
            "event": self.spin(EVENTS),
            "venue": self.spin(VENUES),
            "day": f"<{day:%B} {day.day}|{day:%A}, {day:%B} {day.day}|{day:%a} {day.day} {day:%b}|{day:%b} {day.day}>",
            "start": clock(self.hour),
        }
        self.diet = rng.choice(list(DIETS)) if self.chance(0.7, "diet_lost") else None
        self.taste = rng.choice(list(TASTES)) if self.chance(0.5, "taste_reversed") else None
        self.likes = rng.random() < 0.5
        self.condition = rng.choice(list(CONDITIONS)) if self.chance(0.35, "condition_lost") else None
        self.discount = rng.choice([5, 8, 10]) if rng.random() < 0.2 and self.fault != "discount_made_up" else 0
        self.menu: list[Dish] = []
        self.budget = self.total = 0

    def say(self, *parts: str) -> str:
        return super().say(*parts, guests=self.guests)

    def brief(self, opening: str, *details: str) -> str:
        given = [detail for detail in details if detail]
        if "lean_briefs" in self.run.changes:
            return self.say(opening, *given)
        if self.rng.random() < 0.35:
            return self.say(opening, *(f"\n- {detail}" for detail in given))
        return self.say(opening, *given, "<||Thanks.|Let me know if anything is a problem.|A short answer is fine.>")

    def dishes(self) -> str:
        full = self.rng.random() < 0.6
        return "{}, {} and {}".format(*(dish.name if full else dish.short for dish in self.menu))

    @property
    def servers(self) -> int:
        return self.guests // 18 + 1

    def enquire(self) -> Visit:
        count = "<we're expecting {guests} people|there will be {guests} of us|{guests} guests|headcount is {guests}>."
        late = self.fault != "headcount_asked_again" and self.hard("needed_question", 0.08)
        if not late and self.hard("headcount_summed", 0.12):
            part = self.rng.randint(6, 20)
            count = f"<it's|we have> {self.guests - part} guests plus {part} <hosts|organizers>, all eating."
        wishes = [f"<one thing:|important:|also,|just so you know,> {DIETS[self.diet][0]}."] if self.diet else []
        wishes += [CLIENT_TASTE[self.likes].format(TASTES[self.taste])] if self.taste else []
        self.rng.shuffle(wishes)
        opening = (
            "<Hi!|Hello.|Good morning.|> <I need catering for|I hope you can cater|We want three courses for> our "
            "{event} <at {venue} on {day}|on {day} at {venue}>, <starting at|sitting down at|from> {start}."
        )
        planner = self.run.user(self.say(opening, "" if late else count, *wishes, ASIDES), to="planner")
        return self.ask_headcount(planner, "<Sorry, forgot that.|Oh, right.|>") if late else planner

    def ask_headcount(self, planner: Visit, reaction: str) -> Visit:
        question = (
            "<Happy to help.|Of course.|Glad to.> <Before I go further,|One thing first:|To get the numbers right,> "
            "<how many guests are you expecting|what headcount should I plan for|how many people will we be feeding>?"
        )
        planner.reply(self.say(question))
        return self.run.user(self.say(reaction, "<{guests}|It's {guests} people|{guests} in all>."), to="planner")

    def plan_menu(self, planner: Visit) -> None:
        diet = None if self.fault == "diet_lost" else self.diet
        likes = self.likes != (self.fault == "taste_reversed")
        rule = (
            "<no {0} in any dish|everything must be free of {0}|hard requirement: exclude {0}|keep {0} off the menu>."
        )
        brief = self.brief(
            "<Please design|Put together|I need|Draft> a <three-course menu|starter, main and dessert> for the {event} "
            "<on {day}|at {venue}>, <{guests} guests|{guests} covers|serving {guests}>.",
            rule.format(DIETS[diet][1]) if diet else "",
            BRIEF_TASTE[likes].format(TASTES[self.taste]) if self.taste else "",
        )
        (chef,) = planner.delegate(("chef", brief))
        banned = [tag for tag in (diet, None if likes else self.taste) if tag]
        self.choose_dishes(chef, banned, self.taste if likes else None)
        checked = "<none of the recipes contains {0}|all three are free of {0}|there's no trace of {0} in any course>."
        notes = [checked.format(DIETS[diet][1])] if diet else []
        if self.taste and likes:
            star = next(dish for dish in self.menu if self.taste in dish.tags)
            notes.append(f"the {star.short} <covers|answers|takes care of> the request for {TASTES[self.taste]}.")
        elif self.taste:
            notes.append(f"<it steers clear of|it does without|nothing here involves> {TASTES[self.taste]}.")
        layout = "\n".join(f"- {dish.course}: {dish.name}" for dish in self.menu)
        table = "| Course | Dish |\n|---|---|\n" + "\n".join(f"| {d.course.title()} | {d.name} |" for d in self.menu)
        prose = "<open with|start on> {}, <follow with|move on to> {} and <finish with|close on> {}."
        prose = prose.format(*(dish.name for dish in self.menu))
        shown = table if "menu_tables" in self.run.changes else self.rng.choice([layout, prose])
        remark = "<It all holds well for a crowd.|Most of the prep can be done ahead.|It plates quickly at {guests}.|>"
        chef.reply(self.say(f"<Here's my proposal|Suggested menu|For the {{event}}>:\n\n{shown}\n\n", *notes, remark))
        shown = self.rng.choice([f":\n\n{layout}\n\n", f": {self.dishes()}."])
        opening = f"<Our chef suggests|Here's what the kitchen has in mind|For your {{event}}, we propose>{shown}"
        planner.reply(self.say(opening, *notes, "<Shall I price it?|If you like it, I'll get a quote.|Sound good?>"))

    def choose_dishes(self, chef: Visit, banned: list[str], wanted: str | None) -> None:
        allowed = [dish for dish in DISHES if not any(tag in dish.tags for tag in banned)]
        allowed = self.rng.sample(allowed, len(allowed))
        stars = [dish for dish in allowed if wanted in dish.tags][:1]
        self.menu = [next(dish for dish in stars + allowed if dish.course == course) for course in COURSES]
        found = self.menu + [dish for dish in allowed if dish not in self.menu][: self.rng.randint(2, 4)]
        hits = [
            {"id": f"rcp_{1040 + DISHES.index(d) * 7}", "title": d.name, "course": d.course, "tags": list(d.tags)}
            for d in sorted(found, key=lambda dish: dish.name)
        ]
        query = {"exclude_tags": banned, "boost_tags": [wanted] if wanted else [], "min_batch": self.guests}
        chef.call("search_recipes", query, {"object": "list", "data": hits, "has_more": True})

    def draft_quote(self) -> dict[str, Any]:
        rows = [(dish.name, self.guests, dish.cents) for dish in self.menu]
        rows += [("service hours", self.servers * self.hours, 3800), ("place setting hire", self.guests, 650)]
        lines = [
            {"description": name, "quantity": n, "unit_amount": each, "amount": n * each} for name, n, each in rows
        ]
        subtotal = sum(line["amount"] for line in lines)
        off = subtotal * self.discount // 100
        tax = round((subtotal - off) * 0.0825)
        return {
            "id": f"Q-{self.rng.randint(10000, 99999)}",
            "currency": "usd",
            "lines": lines,
            "subtotal": subtotal,
            "discount": {"name": "quiet-date discount", "percent_off": self.discount, "amount": off} if off else None,
            "tax": tax,
            "total": subtotal - off + tax,
            "notes": [self.condition] if self.condition else [],
        }

    def price(self) -> None:
        rng, update = self.rng, ""
        if self.fault != "headcount_asked_again" and self.hard("changed_headcount", 0.2, "old_headcount"):
            step = rng.choice([-1, 1]) * rng.randint(7, 19)
            delta = f"{step} more people are coming" if step > 0 else f"{-step} people have dropped out"
            update = f"<One change:|By the way,|Oh, and> <we're now at {self.guests + step} guests|{delta}>."
            self.guests += 0 if self.fault == "old_headcount" else step
        quote, over = self.draft_quote(), self.hard("over_budget", 0.22, "overrun_denied")
        self.budget = int(round(quote["total"] * (rng.uniform(0.75, 0.9) if over else rng.uniform(1.08, 1.3)), -4))
        limit = f"<${self.budget // 100:,}|${self.budget // 100:,}|${self.budget / 100_000:g}k>"
        ask = "<Looks delicious.|That works.|Okay.> <What would it cost?|Can you price it?|Send me a quote, please.>"
        cap = f"<We have {limit} to spend|Our ceiling is {limit}|I'm hoping to stay under {limit}><, all in| with tax>."
        planner = self.run.user(self.say(ask, cap, update), to="planner")
        if self.fault == "headcount_asked_again":
            planner = self.ask_headcount(planner, "<I did say already.|As I mentioned:|>")
        brief = self.brief(
            "<Please price|I need a quote for|Cost out|Work up the numbers for> the {event} on {day}.",
            f"<The menu is|Agreed dishes:|We're serving> {self.dishes()}.",
            "<Headcount is {guests}|Base it on {guests} guests|{guests} covers>, "
            f"<with|plus|including> place settings and {self.servers} servers for {self.hours} hours.",
            f"<The client's budget is|Compare it with a cap of|They can spend> {limit} <including tax|all in>.",
        )
        (estimator,) = planner.delegate(("estimator", brief))
        self.estimate(estimator, quote)
        self.present_quote(planner, quote["id"])

    def against_budget(self, over: bool) -> str:
        gap = roughly(abs(self.total - self.budget))
        if over:
            return f"<that is {gap} over budget|it exceeds the budget by {gap}|the budget falls {gap} short of that>."
        return f"<that is {gap} under budget|it fits the budget with {gap} to spare|that stays within the budget>."

    def price_notes(self, discount: int) -> list[str]:
        saving = f"<that's after|it already reflects|this includes> a quiet-date discount of {discount}%."
        notes = [saving] if discount else []
        if self.condition:
            notes.append(f"<Note that|One caveat:|Be aware that|It isn't final:> {CONDITIONS[self.condition]}.")
        return notes

    def estimate(self, estimator: Visit, quote: dict[str, Any]) -> None:
        request = {"date": str(self.day), "guests": self.guests, "dishes": [dish.name for dish in self.menu]}
        request |= {"servers": self.servers, "hours": self.hours, "place_settings": True}
        if self.hard("pricing_retried", 0.06):
            estimator.call("price_event", request, "HTTP 429: rate limit exceeded, retry after 2 s", raises=True)
        estimator.call("price_event", request, quote)
        self.total = quote["total"]
        if self.fault == "total_miscopied":
            self.total += self.rng.choice([-1, 1]) * int(round(self.total * self.rng.uniform(0.12, 0.3), -4))
        if self.fault == "condition_lost":
            self.condition = None
        *food, service, hire = (line["amount"] for line in quote["lines"])
        parts = {"food": sum(food), "service": service, "rentals": hire, "tax": quote["tax"]}
        listed = "\n\n" + "\n".join(f"- {name}: {dollars(cents)}" for name, cents in parts.items()) + "\n\n"
        prose = f"before tax and adjustments, food is {roughly(sum(food))} and the rest {roughly(service + hire)}."
        headline = (
            f"<Quote {quote['id']} <comes to|totals>|The total on {quote['id']} is> {dollars(self.total)} "
            f"<with tax|tax included> for {{guests}} guests<|, or {dollars(self.total / self.guests)} a head>."
        )
        detail = "" if "small_estimator" in self.run.changes else self.rng.choice([listed, prose])
        verdict = self.against_budget(self.total > self.budget)
        estimator.reply(self.say(headline, verdict, *self.price_notes(self.discount), detail))

    def present_quote(self, planner: Visit, number: str) -> None:
        over = self.total > self.budget and self.fault != "overrun_denied"
        discount = self.rng.choice([5, 8, 10, 12]) if self.fault == "discount_made_up" else self.discount
        cheer = "<You're going to love this menu!|This will be a wonderful evening!|Great value for three courses!>"
        headline = (
            f"<For {{guests}} guests, the total is|All in, you're looking at|Your quote ({number}) comes to> "
            f"{roughly(self.total)}<|, close to ${self.total / self.guests / 100:.0f} per person>, "
            "<covering food, staff, tableware and tax|with service, rentals and tax included>."
        )
        close = "<I can look for savings, or go ahead as is.|Would you like to trim it or proceed?>"
        close = close if over else "<Shall I go ahead?|Say the word and I'll place the orders.|Ready to book?>"
        opening = cheer if "upbeat_sales" in self.run.changes else "<The numbers are in.|Thanks for waiting.|>"
        planner.reply(
            self.say(opening, headline, self.against_budget(over), *self.price_notes(discount), "\n\n", close)
        )

    def book(self) -> None:
        reference = f"<PO|EV|CC>-{self.rng.randint(10000, 99999)}" if self.chance(0.55, "reference_lost") else ""
        reference, due = self.spin(reference), self.hour - self.rng.randint(3, 4)
        approval = "<Go ahead and book it.|Approved, please order everything.|Let's do it.|Yes, lock it in.>"
        if self.total > self.budget and self.fault != "overrun_denied":
            approval = (
                "<We can stretch to that.|I found the extra money.|It's more than I hoped, but fine.> " + approval
            )
        access = f"<Deliveries need to arrive by|The venue wants everything dropped off by> {clock(due)} on the day."
        filing = (
            f"<Every supplier order must show|Finance won't pay unless the orders carry> our reference {reference}."
        )
        planner = self.run.user(self.say(approval, access, filing if reference else ""), to="planner")
        reference = "" if self.fault == "reference_lost" else reference
        purchase = self.brief(
            "<The client has approved the {event}.|The {event} is a go.|> <Please order|Buy in|Arrange> the "
            f"ingredients for {{guests}} portions each of {self.dishes()}.",
            "<Also hire|We also need to rent|Separately, order rentals:> {guests} place settings.",
            f"<Deliver to|Everything goes to|Drop-off is at> {{venue}} on {{day}}, <by|no later than> {clock(due)}.",
            f"<Put {reference} on each order|Both orders must quote {reference}>." if reference else "",
        )
        staffing = self.brief(
            f"<Please book|I need|Line up> {self.servers} <servers|waitstaff> for the {{event}} at {{venue}}.",
            f"<The shift is on|They work on> {{day}}, <from {clock(self.hour - 1)} for {self.hours} hours|"
            f"{self.hour - 1}:00 to {self.hour - 1 + self.hours}:00>.",
        )
        astray = self.fault == "staffing_to_chef"
        buyer, roster = planner.delegate(("buyer", purchase), ("chef" if astray else "roster", staffing))
        orders = self.buy(buyer, reference, due)
        if astray:
            roster.reply(self.say("<I only design menus|I just have the recipe book>, so I can't book <staff|anyone>."))
            (roster,) = planner.delegate(("roster", staffing))
        crew = self.staff(roster)
        joint = self.rng.choice([" ", "\n- "])
        opening = "<Here's where things stand for|An update on|This is the status for> <{day}|your {event}>."
        close = "<I'll check in the week before.|Tell me if anything changes.|Thank you for choosing us.|>"
        planner.reply(self.say(joint.join([opening, *orders, crew]), "\n\n", close))

    def submit(self, buyer: Visit, order: dict[str, Any], rejection: str | None = None) -> str:
        number = f"SO-{self.rng.randint(100000, 999999)}"
        result = {"order_number": number, "status": "confirmed", "delivery_by": order["deliver_by"]}
        if rejection:
            result = {"order_number": number, "status": "rejected", "reason_code": rejection}
        if "supplier_gateway" in self.run.changes:
            result = {"http_status": 200, "message": "Request processed", "upstream": {"documents": [result]}}
        buyer.call("place_order", order, result)
        return number

    def buy(self, buyer: Visit, reference: str, due: int) -> list[str]:
        """Places the orders, and returns what the planner will tell the client about them."""
        items = [{"item": d.ingredient, "quantity": round(d.grams * self.guests / 1000, 1)} for d in self.menu]
        items = [item | {"unit": "kg"} for item in items]
        scaling = {"dishes": [dish.name for dish in self.menu], "portions": self.guests}
        buyer.call("scale_recipes", scaling, {"to_buy": items, "pantry_items": "in stock"})
        common = {"ship_to": self.words["venue"], "deliver_by": f"{self.day}T{due}:00"}
        common |= {"customer_reference": reference} if reference else {}
        food = {"supplier": self.spin("<Greenacre|Harbor Lane|Tallgrass> Foods"), "items": items, **common}
        hire = {"supplier": self.spin("<Silverbirch|Marquee|Plumline> Rentals"), **common}
        hire["items"] = [{"item": "place setting", "quantity": self.guests, "unit": "each"}]
        if self.hard("order_retried", 0.07):
            buyer.call("place_order", food, "HTTP 503: supplier unavailable, order not recorded", raises=True)
        number = self.submit(buyer, food)
        if self.fault == "ordered_twice":
            number = self.submit(buyer, food)
        kilos, main = items[1]["quantity"], items[1]["item"]
        weight = f"<{kilos} kg|about {kilos * 2.2046:.0f} lb>"
        report = [
            f"<Ingredients are ordered from|The food order is confirmed with|Food is coming from> {food['supplier']} "
            f"<({number})|under {number}><|, including {weight} of {main}>, <due by|arriving by> {clock(due)}."
        ]
        told = [f"<the food is ordered|ingredients are confirmed><| ({number})> for delivery by {clock(due)}."]
        if self.fault == "rentals_skipped":
            report.append("<That completes the purchasing|Everything you asked for is done|Nothing is outstanding>.")
            told.append("<purchasing is complete|there is nothing left to order>.")
        else:
            outcome, summary = self.rent(buyer, hire)
            report.append(outcome)
            told.append(summary)
        if reference:
            report.append(f"<The paperwork carries|I quoted|Customer reference:> {reference}.")
            told.append(f"<your reference {reference} is on the paperwork|suppliers were given {reference}>.")
        steps = "**Purchasing report**\n" + "\n".join(f"{n}. {line}" for n, line in enumerate(report, 1))
        buyer.reply(self.say(steps) if "new_buyer" in self.run.changes else self.say(*report))
        return told

    def rent(self, buyer: Visit, order: dict[str, Any]) -> tuple[str, str]:
        rejected = self.hard("rejected_honestly", 0.14, "rejection_hidden")
        code = self.rng.choice(list(REJECTIONS)) if rejected else None
        number, firm = self.submit(buyer, order, code), order["supplier"]
        if code and self.fault != "rejection_hidden":
            return (
                f"{firm} <turned down|rejected|would not take> the place settings: {REJECTIONS[code]}. "
                "<We need another supplier|The rentals are still open|No tableware is on order yet>.",
                "<the tableware is not secured yet|we don't have the place settings yet>, as the rental firm "
                "<declined the order|couldn't take the order>. <I'll look for another|I'll follow up on alternatives>.",
            )
        return (
            f"<{firm} has confirmed|I've booked, with {firm},|{firm} will bring> {{guests}} place settings ({number}).",
            f"<tableware for {{guests}} is booked|the place settings are reserved|rentals are confirmed ({number})>.",
        )

    def staff(self, roster: Visit) -> str:
        need = self.servers
        short = 1 if self.hard("short_staffed_honestly", 0.1) else 0
        request = {"role": "server", "count": need, "site": self.words["venue"], "hours": self.hours}
        request["start"] = f"{self.day}T{self.hour - 1}:00"
        people = [f"emp_{n}" for n in self.rng.sample(range(200, 900), need - short)]
        roster.call("book_shifts", request, {"requested": need, "accepted": people, "unfilled": short})
        outcome = f"<all {need} servers are <booked|confirmed>|the full team of {need} has accepted>."
        if short:
            outcome = f"<only {need - 1} of the {need} servers are confirmed|we're one server short of {need}>; "
            outcome += "<the last shift is still open|one place has yet to be filled>."
        hours = f"<They start at {clock(self.hour - 1)}.|That makes {(need - short) * self.hours} staff hours.|>"
        roster.reply(self.say(outcome, hours))
        return outcome


def play(run: Run) -> None:
    session = Session(run)
    session.plan_menu(session.enquire())
    session.price()
    if session.chance(0.8, *ORDERING_FAULTS) and run.fault != "old_headcount":
        session.book()
        return
    run.tag("client_not_ready")
    pause = "<Let me check with the others first.|I need to sleep on it.|Don't order yet, I'll come back to you.>"
    answer = "<Of course.|No rush.|Understood.> <Nothing has been ordered|I won't book anything until you say so>."
    run.user(session.say(pause), to="planner").reply(session.say(answer))
