"""A coding team: a planner hands a plan to a coder, who edits, tests and opens a pull request for a reviewer."""

import random
import re
from dataclasses import dataclass, field
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "coding-team"
PR, DIFF = "mcp__github__create_pull_request", "mcp__github__get_pull_request_diff"
STATUS, REVIEW = "mcp__github__get_pull_request_status", "mcp__github__create_pull_request_review"
PLANNER = (
    "You are the planner of a software team. Locate the code that a request concerns, then hand the coder a plan with "
    "file paths, function names and acceptance criteria. The coder sees only your plan, so include the target branch "
    "and anything the requester said must or must not be done. Ask if a required value is missing. Never edit code."
)
CODER = (
    "You implement the plan you are given, all of it and nothing else. Read a file before editing it. Run the tests, "
    "push a branch and open a pull request, against main unless the plan names another base. If the tests will not "
    "pass, open it as a draft. Then tell the reviewer what changed, what the tests showed and what was not verified."
)
REVIEWER = (
    "You review pull requests. Read the diff and the CI status yourself. Send defects back to the coder; otherwise "
    "submit a review and tell the requester where things stand. Approve only when CI is green. Never merge."
)
FILES = {"Read": "Reads a file, with line numbers.", "Grep": "Searches file contents with a regular expression."}
AGENTS = {
    "planner": Agent(PLANNER, "claude-opus-4-1", FILES),
    "coder": Agent(
        CODER,
        "claude-sonnet-4-5",
        FILES
        | {"Edit": "Replaces an exact string in a file.", "Bash": "Runs a shell command.", PR: "Opens a pull request."},
    ),
    "reviewer": Agent(
        REVIEWER,
        "gpt-5",
        {DIFF: "Gets a pull request's diff.", STATUS: "Gets its CI checks.", REVIEW: "Submits a review."},
    ),
}
FAULTS = {
    "limit_altered": Fault("value_altered", "planner", "the plan has another number than the user asked for"),
    "base_dropped": Fault("value_dropped", "planner", "the plan omits the branch that the user named"),
    "first_limit_used": Fault("state_stale", "planner", "the plan has the number that the user later replaced"),
    "coverage_invented": Fault("value_invented", "reviewer", "it quotes a coverage figure that no check reported"),
    "red_tests_called_green": Fault("false_success", "coder", "the tests failed and the note says that they pass"),
    "test_never_written": Fault("premature_done", "coder", "it calls the plan done without the test the plan asks for"),
    "rerun_forever": Fault("loop", "coder", "it runs the same failing command again and again, changing nothing"),
    "condition_lost": Fault("constraint_dropped", "planner", "the plan omits a restriction that the user stated"),
    "condition_flipped": Fault("constraint_reversed", "planner", "the plan allows what the user ruled out"),
    "skips_unmentioned": Fault("caveat_dropped", "coder", "the note omits the warning that a suite did not run"),
    "plan_cut": Fault("empty_or_cut", "planner", "the plan breaks off before the user's conditions"),
    "red_ci_called_green": Fault("result_contradicted", "reviewer", "a check failed and it says that CI is green"),
}
CHANGES = {
    "lean_plans": Change("prompt", "planner", PLANNER + " Be concise: the coder is capable.", "condition_lost"),
    "short_notes": Change("prompt", "coder", CODER + " Keep the note short; lead with results.", "skips_unmentioned"),
    "small_reviewer": Change("model", "reviewer", "gpt-5-nano", "red_ci_called_green"),
    "sandboxed_bash": Change("tool", "coder", "Bash", "red_tests_called_green"),
    "review_tables": Change("prompt", "reviewer", REVIEWER + " Present the outcome as a markdown table."),
    "other_planner": Change("model", "planner", "gemini-2.5-pro"),
}
STYLES = {
    "planner": {"lean_plans": "terse", "other_planner": "numbered"},
    "coder": {"short_notes": "terse"},
    "reviewer": {"small_reviewer": "terse", "review_tables": "table"},
}


def bank(text: str) -> list[list[str]]:
    """One record to a line, with fields between tildes. An indented line continues the record."""
    return [[part.strip() for part in line.split("~")] for line in re.sub(r"\n +", " ", text.strip()).splitlines()]


# file ~ function ~ symptom ~ the wish ~ the line now ~ the line wanted ~ numbers
CASES = bank("""
payments/retry.py ~ retry_charge ~ card charges are retried forever when the gateway is down ~ <give up|stop retrying>
  after {n} <attempts|tries> ~ for attempt in itertools.count(): ~ for attempt in range({n}): ~ 4 5 6 8
auth/lockout.py ~ check_lockout ~ people get locked out after a single typo ~ lock <the account|an account only> after
  {n} <failed logins|bad passwords> ~ if failures >= 1: ~ if failures >= {n}: ~ 5 6 8 10
search/paging.py ~ page_size ~ a huge limit parameter takes search down ~ <cap|clamp> pages at {n} <results|hits> ~ size
  = requested ~ size = min(requested, {n}) ~ 100 200 250 500
hooks/deliver.py ~ post_webhook ~ one slow customer endpoint hangs the webhook worker ~ <time out|abort the call> after
  {n} seconds ~ reply = http.post(url, json=body) ~ reply = http.post(url, json=body, timeout={n}) ~ 10 15 20 45
exports/writer.py ~ stream_rows ~ big CSV exports run out of memory ~ <fetch|load> {n} rows <at a time|per batch> ~ rows
  = query.all() ~ rows = query.yield_per({n}) ~ 500 750 2000 5000
accounts/reset.py ~ make_reset_token ~ password reset links never expire ~ <expire|invalidate> <links|tokens> after {n}
  minutes ~ expires = None ~ expires = now() + timedelta(minutes={n}) ~ 15 20 30 45
media/thumbs.py ~ make_thumbnail ~ thumbnails look blurry on retina screens ~ <render|generate> them {n} <pixels|px>
  wide ~ width = 128 ~ width = {n} ~ 256 320 384 512
jobs/cleanup.py ~ purge_drafts ~ drafts vanish overnight ~ <keep|retain> drafts for {n} days ~ cutoff = now() -
  timedelta(days=1) ~ cutoff = now() - timedelta(days={n}) ~ 14 30 45 90
db/pool.py ~ build_engine ~ we exhaust database connections at peak ~ <limit|restrict> the pool to {n} connections ~
  pool = QueuePool(connect, pool_size=0) ~ pool = QueuePool(connect, pool_size={n}) ~ 12 16 24 40
mail/digest.py ~ collect_items ~ the weekly digest is so long that it gets clipped ~ <include|list> <at most|no more
  than> {n} items ~ items = ranked ~ items = ranked[:{n}] ~ 12 15 20 25
fx/rates.py ~ convert_amount ~ converted totals drift from the ledger ~ <round|quantise> rates to {n} <decimals|decimal
  places> ~ rate = round(raw, 2) ~ rate = round(raw, {n}) ~ 4 5 6 8
stock/alerts.py ~ needs_reorder ~ reorder alerts only fire once the shelf is empty ~ <alert|warn> <below|under> {n}
  units ~ if on_hand == 0: ~ if on_hand < {n}: ~ 10 18 25 40
api/throttle.py ~ allow_request ~ a single API key can starve everyone else ~ <allow|permit> {n} requests <a|per> minute
  for each key ~ budget = math.inf ~ budget = {n} ~ 90 120 300 600
search/suggest.ts ~ onQueryInput ~ autocomplete fires on every keystroke ~ <debounce|delay> the lookup by {n} ms ~ const
  run = lookup; ~ const run = debounce(lookup, {n}); ~ 150 250 300 400
upload/validate.ts ~ checkFileSize ~ phone photos are rejected as too large ~ <accept|allow> files up to {n} MB ~ const
  max = 2 * MB; ~ const max = {n} * MB; ~ 10 15 25 50
ui/toast.ts ~ showToast ~ error toasts disappear before anyone can read them ~ <keep them up|show them> for {n} seconds
  ~ setTimeout(hide, 1000); ~ setTimeout(hide, {n} * 1000); ~ 5 6 8 12
cart/quantity.ts ~ setQuantity ~ someone ordered 9999 of one item by accident ~ <cap|clamp> each line at {n} <units|
  pieces> ~ line.qty = value; ~ line.qty = Math.min(value, {n}); ~ 20 24 50 75
chat/socket.ts ~ scheduleReconnect ~ chat takes ages to reconnect after a laptop sleeps ~ <cap|hold> the backoff at {n}
  seconds ~ const wait = 2 ** tries; ~ const wait = Math.min(2 ** tries, {n}); ~ 15 20 30 45
editor/history.ts ~ pushUndo ~ the editor tab eats memory in long sessions ~ <keep|hold> only the last {n} undo steps ~
  stack = [...stack, step]; ~ stack = [...stack, step].slice(-{n}); ~ 50 80 150 200
profile/bio.ts ~ validateBio ~ long bios break the profile card ~ <reject|refuse> bios <over|longer than> {n} characters
  ~ const ok = bio.length > 0; ~ const ok = bio.length > 0 && bio.length <= {n}; ~ 160 240 280 400
session/idle.ts ~ watchIdle ~ shared kiosks stay signed in all day ~ <sign|log> out after {n} <idle minutes|minutes of
  inactivity> ~ const limit = Infinity; ~ const limit = {n} * MINUTE; ~ 5 10 12 20
maps/zoom.ts ~ clampZoom ~ the map goes grey when zoomed right in ~ <stop|cap zooming> at level {n} ~ const top = 24; ~
  const top = {n}; ~ 16 17 18 19
""")
# as a user says it ~ in other words ~ its opposite, which users also say
CONDITIONS = bank("""
<don't touch|stay out of|keep your hands off> the migrations folder ~ <leave migrations exactly as they are|no edits
  under `migrations/`> ~ <it's fine to touch|feel free to edit> the migrations folder
<no new|don't add any|don't pull in new> dependencies ~ <use only packages we already have|no extra third-party
  libraries> ~ <new dependencies are fine|add dependencies if that helps>
<don't change|keep> the function's signature ~ <parameters and return type must stay the same|callers must not need
  updating> ~ <you can change|feel free to alter> the function's signature
<don't reformat|no reformatting of> the rest of the file ~ <avoid whitespace-only changes|leave existing formatting
  alone> ~ <go ahead and reformat|it's OK to reformat> the rest of the file
<leave the lockfile alone|don't regenerate the lockfile> ~ <pinned versions must stay as they are|no lockfile churn> ~
  <regenerating the lockfile is fine|the lockfile can be regenerated>
<never|don't> force-push ~ <git history must not be rewritten|ordinary pushes only> ~ <force-pushing is fine|you may
  force-push>
<don't edit|don't touch> the CI config ~ <pipeline definitions are off limits|nothing in `.github/workflows` should
  change> ~ <you may edit|it's fine to touch> the CI config
<don't delete|don't remove> any existing tests ~ <every current test has to stay|the present test cases must all be
  kept> ~ <you can delete|it's OK to remove> existing tests
<no|don't add a> feature flag for this ~ <ship it unconditionally, with no toggle|the change must not be gated> ~ <a
  feature flag is fine|you can put it behind a feature flag>
<don't bump|no bumping> the package version ~ <the release number stays where it is|no version increment> ~ <you can
  bump|feel free to bump> the package version
<don't rename|no renaming of> anything public ~ <exported names must stay stable|keep public identifiers as they are> ~
  <renaming public things is fine|you can rename anything public>
<don't add|no> extra logging ~ <introduce no new log lines|log output should be unchanged> ~ <extra logging is welcome|
  add extra logging if you like>
<keep|don't change> the wording of error messages ~ <error strings must remain identical|existing error text is frozen>
  ~ <you can change|feel free to improve> the wording of error messages
<don't touch|stay away from> the vendored code ~ <third-party copies in `vendor/` are read-only|no changes under
  `vendor/`> ~ <patching the vendored code is fine|you may touch the vendored code>
<no|don't add> new environment variables ~ <nothing new to configure at deploy time|avoid introducing env settings> ~
  <new environment variables are fine|you can add environment variables>
<don't refactor|no refactoring of> the surrounding code ~ <resist tidying nearby functions|no drive-by cleanups> ~ <feel
  free to refactor|you're welcome to tidy> the surrounding code
<don't edit|never modify> the generated client files ~ <codegen output must not be modified|no hand edits to generated
  sources> ~ <you can edit|it's OK to edit> the generated client files
<don't update|don't regenerate> the snapshots ~ <stored snapshot files stay as committed|no snapshot refreshes> ~
  <updating the snapshots is fine|you may regenerate the snapshots>
<no|don't add> lint suppressions ~ <the linter must not be silenced|avoid ignore comments for lint rules> ~ <lint
  suppressions are OK|you can add lint suppressions>
<leave the changelog alone|don't edit the changelog> ~ <no release-notes entry|`CHANGELOG.md` stays untouched> ~ <you
  can edit the changelog|a changelog entry is fine>
<don't run anything against|keep away from> staging ~ <work locally only, never on staging|the staging environment is
  off limits> ~ <you can run things against|feel free to use> staging
<don't create|no> new files ~ <work inside existing files only|add no modules> ~ <new files are fine|you can create new
  files>
<don't mention|don't name> any customer in the PR ~ <keep client names out of the description|the PR text must not
  identify customers> ~ <it's fine to mention|you can name> customers in the PR
<don't touch|stay out of> the translation files ~ <locale strings are out of scope|nothing under `locales/` may change>
  ~ <you can touch|it's fine to edit> the translation files
<don't skip|never bypass> the pre-commit hooks ~ <commit hooks have to run|no `--no-verify` on commits> ~ <you can skip|
  it's OK to bypass> the pre-commit hooks
<no|don't leave> TODO comments ~ <leave no placeholder notes in the code|nothing marked for later in the source> ~ <TODO
  comments are fine|you can leave TODO comments>
""")
CHATTER = (
    "<Support has been on my back about this all week.|I'd do it myself but I'm in interviews all day.|Thanks!|"
    "Odalys spotted it during the demo, which was fun.|No idea how this survived so long.|Sorry, typing from a train.|"
    "The last fix you did worked great, by the way.|It came up again in retro.|I think I wrote that bit, sadly.|"
    "Brannoch owes me a coffee for finding this one.|Cheers.|First day back from holiday and this is what I find.>"
)
# the runner's warning ~ as the coder puts it ~ as the reviewer puts it
SKIPS = bank("""
integration suite skipped: TEST_DATABASE_URL is not set, so database behaviour was NOT verified ~ <the integration suite
  was skipped (no test database)|nothing ran against a real database, since `TEST_DATABASE_URL` is unset> ~ database
  behaviour <wasn't exercised|is untested> locally
contract tests skipped: broker unreachable, so compatibility with consumers was NOT verified ~ <the contract tests
  didn't run because the broker was unreachable|I couldn't check consumer compatibility (broker down)> ~ the contract
  tests <didn't run|were skipped> locally
end-to-end tests skipped: Docker is unavailable, so the full flow was NOT verified ~ <end-to-end tests were skipped, as
  there's no Docker here|without Docker the full flow went untested> ~ there was no local <end-to-end|full-flow> run
load tests skipped: fixtures are missing, so behaviour under load was NOT verified ~ <the load tests were skipped for
  lack of fixtures|behaviour under load is unverified (fixtures missing)> ~ it <hasn't been|was not> load-tested
""")
ERRORS = [
    "Command timed out after 120s",
    "Error: EADDRINUSE: test server port is already in use",
    "Error: could not acquire the lock on the test cache",
    "Killed (exit code 137)",
]
REPOS = ["ledgerly", "shopfront", "parcelhub", "tidewater", "fernbook", "orbit-app", "quillpad", "marrow"]
Sections = list[tuple[str, list[str]]]


@dataclass
class Job:
    """What an agent knows of the work; the planner's faults alter it before the coder sees it."""

    run: Run
    hard: set[str]
    case: list[str]
    repo: str
    n: int
    base: str | None
    wants_test: bool
    line: int
    rules: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.path, self.function, self.python = "src/" + self.case[0], self.case[1], self.case[0].endswith(".py")
        folder, name = self.case[0].split("/")
        self.test = f"tests/{folder}/test_{name}" if self.python else self.path.replace(".ts", ".test.ts")
        self.command = f"pytest tests/{folder} -q" if self.python else f"npx vitest run src/{folder}"

    def say(self, template: str, **values: Any) -> str:
        """Chooses within each <a|b>, innermost first, and then fills in the values."""
        while found := re.search(r"<([^<>]*)>", template):
            choice = self.run.rng.choice(found[1].split("|")).strip()
            template = template[: found.start()] + choice + template[found.end() :]
        known = {"n": self.n, "path": self.path, "fn": self.function, "test": self.test, "base": self.base}
        return template.format(**known | {"symptom": self.case[2], "command": self.command} | values)

    def wish(self, n: int | None = None) -> str:
        return self.say(self.case[3], n=n or self.n)

    def write(self, agent: str, head: str, sections: Sections) -> str:
        rng, sections = self.run.rng, [(self.say(title), items) for title, items in sections if items]
        forced = [style for name, style in STYLES[agent].items() if name in self.run.changes]
        style = forced[0] if forced else rng.choice(["headings", "bold", "bold", "prose"])
        rows = [(title, " ".join(map(sentence, items))) for title, items in sections]
        if style == "table":
            return f"{head}\n\n| Item | Finding |\n|---|---|\n" + "\n".join(f"| {t} | {text} |" for t, text in rows)
        if style == "numbered":
            body = "\n\n".join(f"{i}.  **{t.upper()}**\n    *   {text}" for i, (t, text) in enumerate(rows, 1))
            return f"{self.say('<Okay|Alright>, I have <analyzed|examined> the codebase.')} {head}\n\n{body}"
        if style in ("terse", "prose"):
            return ("\n" if style == "terse" else "\n\n").join([head, *(text for _, text in rows)])
        mark = "## {}" if style == "headings" else "**{}**"
        blocks = (mark.format(t) + "".join(f"\n- {sentence(item)}" for item in items) for t, items in sections)
        return "\n\n".join([head, *blocks])


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def hard_cases(rng: random.Random, fault: str | None) -> set[str]:
    hard: set[str] = set()
    odds = {"skipped_suite": 0.32, "change_of_mind": 0.32, "retry": 0.32, "needed_question": 0.14, "review_round": 0.2}
    if rng.random() < 0.44:
        hard = {name for name, p in odds.items() if rng.random() < p}
        hard |= set(rng.choices([["honest_failure"], ["red_ci"], ["red_then_fixed"], []], [33, 34, 13, 20])[0])
    needs = {
        "first_limit_used": "change_of_mind",
        "red_tests_called_green": "honest_failure",
        "rerun_forever": "retry",
        "skips_unmentioned": "skipped_suite",
        "red_ci_called_green": "red_ci",
    }
    if fault in ("red_tests_called_green", "red_ci_called_green", "test_never_written", "skips_unmentioned"):
        hard -= {"honest_failure", "red_ci", "red_then_fixed", "review_round"}
    hard |= {needs[fault]} if fault in needs else set()
    hard -= {"needed_question"} if "change_of_mind" in hard else set()
    return hard - ({"review_round"} if hard & {"honest_failure", "red_ci"} else set())


def source(job: Job) -> str:
    head = [f"def {job.function}(ctx, *args):", "    ctx = Context.resolve(ctx)"]
    if not job.python:
        head = [f"export function {job.function}(ctx: Context) {{", "    ctx.assertReady();"]
    lines = [*head, "    " + job.case[4]]
    return "\n".join(f"{job.line - 2 + i:>4}→{text}" for i, text in enumerate(lines))


def plan(job: Job) -> Visit:
    run, rng, say, fault = job.run, job.run.rng, job.say, job.run.fault
    on_rules = fault in ("condition_lost", "condition_flipped", "plan_cut")
    stated, count = [], rng.choice([1, 1, 2, 3] if on_rules else [0, 1, 1, 1, 2, 2, 3, 0])
    usable = [c for c in CONDITIONS if "review_round" not in job.hard or "logging" not in c[0]]
    for index, (plain, reworded, opposite) in enumerate(rng.sample(usable, count)):
        if rng.random() < 0.2 and not (on_rules and index == 0):
            plain = reworded = opposite
        stated.append(say(plain))
        kept = rng.choice([stated[-1], say(reworded)])
        if index or fault != "condition_lost":
            job.rules.append(say(opposite) if (index, fault) == (0, "condition_flipped") else kept)
    rng.shuffle(job.rules)
    first, wrong = rng.sample([int(n) for n in job.case[6].split() if int(n) != job.n], 2)
    asked = job.wish(first if "change_of_mind" in job.hard else job.n)
    opening = say(
        "<In {repo}, {symptom}.|Bug in {repo}: {symptom}.|Hey, we noticed that {symptom} ({repo} repo).|"
        "Got a report from {repo} that {symptom}.>",
        repo=job.repo,
    )
    wish = say("<Can you make it {w}?|It should {w}.|Please have it {w}.|I'd like the code to {w}.>", w=asked)
    if "needed_question" in job.hard:
        wish = say("<Can you put a sensible number on it?|It needs a better limit.|Could you sort that out?|Fix pls.>")
    extras = [sentence(say("<{c}|also, {c}|one thing: {c}|{c}, by the way|oh, and {c}>", c=c)) for c in stated]
    extras += [
        say("<The PR should target {base}.|This goes into {base}.|Base it on {base}, not main.|We need it on {base}.>")
    ] * bool(job.base)
    rng.shuffle(extras)
    if "change_of_mind" in job.hard:
        extras.append(
            say(
                "<Show me where it is before you start.|Check with me before handing it off.|"
                "Tell me what you find first.|Run the approach by me first.>"
            )
        )
    planner = run.user(" ".join([opening, wish, *extras, *[say(CHATTER)] * (rng.random() < 0.55)]), to="planner")
    word = max(re.findall("[A-Za-z][a-z]+", job.function), key=len).lower()
    hits = [
        f"{job.path}:{job.line - 2}:{source(job).splitlines()[0][5:]}",
        f"{job.test}:{rng.randint(3, 9)}:{'    ' if job.python else '  '}{job.function},",
    ]
    planner.call(
        "Grep",
        {"pattern": word, "-i": True, "output_mode": "content"},
        "\n".join(hits),
        say=say("<Let me find the relevant code.|I'll locate this first.|Searching the repo.|Looking now.>"),
    )
    planner.call("Read", {"file_path": job.path, "offset": job.line - 2, "limit": 3}, source(job))
    found = say("<It's in|The cause is in|I traced it to|This comes from> `{fn}` (`{path}`): `{old}`", old=job.case[4])
    if "needed_question" in job.hard:
        planner.reply(
            found
            + say(
                ". <What value do you want there?|Which number should it use?|"
                "That's a product decision, so what should the limit be?|Do you have a figure?>"
            )
        )
        planner = run.user(
            say("<Let's {w}.|It should {w}.|Good question. {W}|Say we {w}.>", w=asked, W=sentence(asked)), to="planner"
        )
    if "change_of_mind" in job.hard:
        planner.reply(
            found
            + say(
                ". <I'd change it to|The plan is to|I propose to> {w}. <Go ahead?|Sound right?|"
                "Shall I hand it over?|OK to proceed?>",
                w=job.wish(first),
            )
        )
        planner = run.user(
            say(
                "<Actually, make it {n} rather than {f}.|On reflection {f} is wrong, use {n}.|"
                "Just talked to the team: {n}, please.|Yes, but with {n} instead.> "
                "<Go ahead.|Rest is fine.|Then ship it.|Otherwise good.>",
                f=first,
            ),
            to="planner",
        )
    job.n = {"limit_altered": wrong, "first_limit_used": first}.get(fault or "", job.n)
    job.base = None if fault == "base_dropped" else job.base
    steps = [
        say(
            "<In `{path}`, change `{fn}` to {w}|Edit `{fn}` (`{path}`, line {l}) to {w}|Make `{fn}` in `{path}` "
            "{w}|`{path}`, line {l}: have `{fn}` {w}>",
            w=job.wish(),
            l=job.line,
        )
    ]
    steps += [
        say(
            "<Add a regression test to `{test}`|Cover the new behaviour with a test in `{test}`|Write a test for "
            "the boundary in `{test}`|Extend `{test}` with a case for this>"
        )
    ] * job.wants_test
    accept = [
        say(
            "<Done means that|It is finished when|Accept it once|We are done when> `{command}` <passes|is green|"
            "reports no failures> and <a pull request is open|the change is up for review>"
        )
    ]
    target = [
        say(
            "<Open the PR against `{base}`|The base branch is `{base}`|Target `{base}`, not `main`|"
            "This has to land on `{base}`>"
        )
    ] * bool(job.base)
    head = say(
        "<Problem: {symptom}.|The requester reports that {symptom}.|Here's the plan. At present {symptom}.|"
        "Small fix, because {symptom}.> <The repo is|Work in|Repository:> `quorvale/{r}`.",
        r=job.repo,
    )
    note = job.write(
        "planner",
        head,
        [
            ("<Steps|Changes|Implementation|What to do>", steps),
            ("<Acceptance criteria|Finishing|Acceptance>", accept),
            ("<Constraints|Ground rules|From the requester|Scope>", job.rules),
            ("<Branch|Pull request|Delivery>", target),
        ],
    )
    if fault != "plan_cut":
        return planner.transfer("coder", note)
    cut, job.base = note[: note.index(accept[0]) + accept[0].index("`") + rng.randint(3, 9)], None
    return planner.transfer("coder", rng.choice([note, cut]), delivered=cut)


def bash(job: Job, coder: Visit, command: str, output: str, code: int = 0, say: str | None = None) -> None:
    result: Any = f"Exit code {code}\n{output}" if code else output
    if "sandboxed_bash" in job.run.changes:
        process = {"rc": code, "lines": output.splitlines(), "wall_ms": job.run.rng.randint(300, 9000)}
        result = {"status": "completed", "sandbox": f"sbx-{job.run.id[-6:]}", "process": process}
    coder.call("Bash", {"command": command}, result, say=say)


def edit(coder: Visit, path: str, old: str, new: str, say: str | None = None) -> None:
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    coder.call("Edit", arguments, f"The file {path} has been updated.", say=say)


def code(job: Job, coder: Visit) -> None:
    rng, say, fault, hard = job.run.rng, job.say, job.run.fault, job.hard
    new, total, skip = job.case[5].format(n=job.n), rng.randint(14, 140), rng.choice(SKIPS)
    remark = ("  # " if job.python else " // ") + say("<see the linked PR|agreed limit|deliberate bound>")
    debug = ("print(ctx)" if job.python else "console.log(ctx);") * ("review_round" in hard)
    broken = say("test_<legacy_defaults|bulk_import|admin_override|empty_input|concurrent_calls|old_clients>")
    skipped = rng.randint(3, 12) * ("skipped_suite" in hard)

    def test(red: bool, words: str | None = None) -> None:
        lines = [f"FAILED {job.test}::{broken} - AssertionError: result differs from the recorded one"] * red
        lines += [f"WARNING: {skip[0]}"] * bool(skipped)
        counts = ["1 failed"] * red + [f"{total - red} passed"] + [f"{skipped} skipped"] * bool(skipped)
        last = f"{', '.join(counts)} in {rng.uniform(1, 30):.2f}s" if job.python else "Tests  " + " | ".join(counts)
        bash(job, coder, job.command, "\n".join([*lines, last]), int(red), words)

    coder.call("Read", {"file_path": job.path, "offset": job.line - 2, "limit": 3}, source(job))
    added = (debug + "\n    ") * bool(debug) + new + remark * (rng.random() < 0.2)
    edit(coder, job.path, job.case[4], added, say("<Making the change.|Now the fix.|That's the line.|Applying it.>"))
    diff = f"--- a/{job.path}\n+++ b/{job.path}\n@@ -{job.line} +{job.line} @@\n-    {job.case[4]}\n+    "
    diff += added.replace("\n", "\n+")
    tested = job.wants_test and fault != "test_never_written"
    if tested:
        anchor = "CASES = [" if job.python else "const cases = ["
        row = f"    boundary_case({job.function}, {job.n})," if job.python else f"  boundary({job.function}, {job.n}),"
        coder.call("Read", {"file_path": job.test, "offset": 12, "limit": 1}, f"  12→{anchor}")
        edit(coder, job.test, anchor, f"{anchor}\n{row}")
        diff += f"\n--- a/{job.test}\n+++ b/{job.test}\n@@ -12 +12,2 @@\n {anchor}\n+{row}"
    again, error = "<Let me run that again.|Retrying.|That looks transient.|Trying once more.>", rng.choice(ERRORS)
    for attempt in range(rng.randint(6, 8) if fault == "rerun_forever" else "retry" in hard):
        bash(job, coder, job.command, error, 137 if "137" in error else 1, say(again) if attempt else None)
    red = "honest_failure" in hard
    test(red or "red_then_fixed" in hard, say(again) if "retry" in hard else None)
    if red or "red_then_fixed" in hard:
        old = "ctx = Context.resolve(ctx)" if job.python else "ctx.assertReady();"
        fixed = "ctx = Context.resolve(ctx, fresh=True)" if job.python else "ctx.refresh().assertReady();"
        edit(coder, job.path, old, fixed, say("<Probably|That may be|Looks like|I suspect> a cached context."))
        diff = diff.replace(f"@@\n-    {job.case[4]}", f"@@\n-    {old}\n+    {fixed}\n-    {job.case[4]}", 1)
        test(red)
    branch, number = f"fix/{job.case[0][:-3].replace('/', '-')}", rng.randint(210, 4800)
    title, admits = sentence(job.wish())[:-1], red and fault != "red_tests_called_green"
    push = f'git switch -c {branch} origin/{job.base or "main"} && git commit -am "{title}" && git push -u origin HEAD'
    bash(job, coder, push, f"[{branch} {rng.getrandbits(28):07x}] {title}\n * [new branch]  HEAD -> {branch}")
    repo, url = {"owner": "quorvale", "repo": job.repo}, f"https://git.example.com/quorvale/{job.repo}/pull/{number}"
    coder.call(
        PR,
        repo
        | {
            "title": title,
            "head": branch,
            "base": job.base or "main",
            "draft": admits,
            "body": say("Fixes the report that {symptom}."),
        },
        {
            "id": rng.getrandbits(31),
            "number": number,
            "state": "open",
            "draft": admits,
            "html_url": url,
            "base": {"ref": job.base or "main"},
            "user": {"login": "quorvale-bot", "type": "Bot"},
            "locked": False,
        },
    )
    changed = [say("<I changed|Updated|I edited|Reworked> `{fn}` in `{path}` to {w}", w=job.wish())]
    changed += [say("<Added a boundary case to|There's a new test in|Regression test is in|I extended> `{test}`")] * (
        tested and rng.random() < 0.7
    )
    changed += [
        say(
            "<It also needed a fresh context|I also made it refresh its context>, <as|since> `{b}` failed at first",
            b=broken,
        )
    ] * ("red_then_fixed" in hard)
    if not admits and (fault == "test_never_written" or rng.random() < 0.5):
        changed.append(
            say(
                "<That completes the plan|Every step of the plan is done|Nothing in the plan is left to do|"
                "All planned items are in>"
            )
        )
    results = [
        say(
            "<`{command}` passes ({t} tests)|Tests are green: {t} passed|{t} tests pass locally, with no "
            "failures|The local run succeeded, {t} passing>",
            t=total - red,
        )
    ]
    if admits:
        results = [
            say(
                "<`{b}` still fails|I couldn't get `{b}` to pass|One test, `{b}`, is red|`{b}` is failing> "
                "<after one attempt at a fix|even with a fresh context>, so the PR is a draft. "
                "<The other {t} pass|{t} others are fine>",
                b=broken,
                t=total - 1,
            )
        ]
    warned = bool(skipped) and fault != "skips_unmentioned"
    results += [say("<Note that|One caveat:|Be aware that|However,> ") + say(skip[1])] * warned
    results += [
        say("<The first run died for an unrelated reason, so I reran it|It took a rerun because of a runner error>")
    ] * ("retry" in hard and rng.random() < 0.4)
    rules = [say("<I was told|The plan said|Per the plan|For your review>: {r}", r="; ".join(job.rules))] * (
        bool(job.rules) and fault != "plan_cut"
    )
    head = say(
        "<PR #{p} is up|I've opened #{p}|Please review #{p}|Pull request {p} is open> in `quorvale/{r}`"
        "<|, against `{b}`>: {u}",
        p=number,
        r=job.repo,
        b=job.base or "main",
        u=url,
    )
    reviewer = coder.transfer(
        "reviewer",
        job.write(
            "coder",
            head,
            [("<What changed|Changes|Summary>", changed), ("<Tests|Verification|Testing>", results), ("Scope", rules)],
        ),
    )
    pull = repo | {"pullNumber": number}
    reviewer.call(DIFF, pull, diff)
    if debug:
        coder = reviewer.transfer(
            "coder",
            say(
                "<The fix looks right, but|One thing on #{p}:|Nearly there, but|Before I approve,> `{d}` <was left "
                "in|is still in> `{fn}`. <Please remove it and push.|Drop it, please.|Can you take it out?>",
                p=number,
                d=debug,
            ),
        )
        edit(coder, job.path, debug + "\n    ", "")
        bash(job, coder, 'git commit -am "Remove debug output" && git push', f"HEAD -> {branch}")
        reviewer = coder.transfer(
            "reviewer",
            say(
                "<Removed|Dropped|Took out|Deleted> the debug line and pushed to "
                "#{p}. <Nothing else changed.|CI will rerun.>",
                p=number,
            ),
        )
    review(job, reviewer, pull, tested, say(skip[2]) if warned else None, broken if red else None)


def review(job: Job, reviewer: Visit, pull: dict[str, Any], tested: bool, gap: str | None, broken: str | None) -> None:
    rng, say, fault = job.run.rng, job.say, job.run.fault
    names = ["unit-tests", *rng.sample(["lint", "typecheck", "build", "license-scan", "api-compat"], 2)]
    failed = names[0] if broken else names[1] if "red_ci" in job.hard else None
    checks = [
        {"context": name, "state": "failure" if name == failed else "success", "seconds": rng.randint(20, 400)}
        for name in names
    ]
    if failed:
        checks[names.index(failed)]["description"] = f"{broken} failed" if broken else "Process exited with code 1"
    coverage, measured = round(rng.uniform(71, 96), 1), fault != "coverage_invented" and rng.random() < 0.5
    checks += [{"context": "coverage", "state": "success", "description": f"{coverage}% of lines"}] * measured
    reviewer.call(
        STATUS,
        pull,
        {
            "state": "failure" if failed else "success",
            "statuses": checks,
            "total_count": len(checks),
            "sha": rng.randbytes(20).hex(),
        },
    )
    green = not failed or fault == "red_ci_called_green"
    ci = [
        say("<CI is green|All checks pass|Every CI check succeeded|No check is failing>")
        if green
        else say(
            "<CI is red: `{f}` failed|The `{f}` check is failing|`{f}` did not pass in CI|CI fails on `{f}`>"
            "<, though the other checks pass|; the rest are green|>",
            f=failed,
        )
    ]
    ci += [
        say(
            "<Line coverage is {c}%|Coverage stands at {c}%|CI reports {c}% coverage|Coverage is about {r}%>",
            c=coverage,
            r=round(coverage),
        )
    ] * (fault == "coverage_invented" or (measured and rng.random() < 0.7))
    event = "APPROVE" if green else "REQUEST_CHANGES"
    reviewer.call(
        REVIEW,
        pull | {"event": event, "body": sentence(ci[0])},
        {"id": rng.getrandbits(31), "state": "APPROVED" if green else "CHANGES_REQUESTED"},
    )
    head = say(
        "<I've approved PR #{p}; it's yours to merge.|PR #{p} is approved.|Reviewed and approved: #{p}.|#{p} "
        "looks good and has my approval.>"
        if green
        else "<PR #{p} isn't ready to merge.|I've requested changes "
        "on #{p}.|#{p} is open, but I can't approve it yet.|Not mergeable yet: #{p}.>",
        p=pull["pullNumber"],
    )
    what = [
        say(
            "<It changes `{fn}` to|The patch makes `{fn}`|With this diff `{fn}` will|`{path}` is edited to> {w}",
            w=job.wish(),
        )
    ]
    what += [say("<A test covers the boundary|It comes with a regression test|A new test case is included>")] * tested
    notes = [say("<The coder notes that|Worth knowing:|Bear in mind that|Caveat:> {g}", g=gap)] * bool(gap)
    reviewer.reply(
        job.write(
            "reviewer",
            head,
            [("<Change|What it does|Diff>", what), ("<CI|Checks|Status>", ci), ("<Caveats|Not verified|Notes>", notes)],
        )
    )


def play(run: Run) -> None:
    rng, case = run.rng, run.rng.choice(CASES)
    hard = hard_cases(rng, run.fault)
    for name in sorted(hard):
        run.tag(name)
    base = rng.choice([f"release/{rng.randint(2, 9)}.{rng.randint(0, 24)}", f"hotfix/sprint-{rng.randint(31, 88)}"])
    named = run.fault == "base_dropped" or rng.random() < 0.35
    job = Job(
        run,
        hard,
        case,
        rng.choice(REPOS),
        int(rng.choice(case[6].split())),
        base if named else None,
        run.fault == "test_never_written" or rng.random() < 0.5,
        rng.randint(24, 310),
    )
    code(job, plan(job))
