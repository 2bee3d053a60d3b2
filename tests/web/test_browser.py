"""The pages in headless Chromium."""

import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support import traffic
from tests.support.browser import browser_page
from tests.support.recordings import save
from tests.support.server import HTTP
from tests.support.services import free_address, require

PHONE = {"viewport": {"width": 390, "height": 800}}
SPILLS = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture
def demo():
    """The address of its web port, once it has found its incident."""
    require("chromium", "install Debian's package chromium")
    ports = {f"SEAMWATCH_{name}": free_address() for name in ("WEB__ADDRESS", "RECEIVER__HTTP", "RECEIVER__GRPC")}
    env = os.environ | ports | {"SEAMWATCH_WEB__TRACE_URL": "https://traces.example/t/{trace_id}?span={span_id}"}
    command = [sys.executable, "-m", "seamwatch", "demo", "--keep-running"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line.split()[-1] for line in process.stdout if "/incidents/" in line)
            yield f"http://{ports['SEAMWATCH_WEB__ADDRESS']}", link
        finally:
            process.terminate()
            process.communicate(timeout=60)


def test_from_the_alert_to_the_cause_to_expected_by_keyboard_and_without_scripts(demo):
    site, printed = demo
    [alerting] = re.findall(r"^seamwatch_incident_info\{(.*)\}", HTTP.open(f"{site}/metrics").read().decode(), re.M)
    link = f"{site}/incidents/{re.search(r'incident=.([0-9a-f]+)', alerting)[1]}"
    assert link == printed
    with browser_page(java_script_enabled=False, **PHONE) as page:
        page.goto(link)
        assert re.search(r"currency is missing from \d+% of intake → approval handoffs", page.inner_text("h1"))
        assert 'intake\'s prompt changed; "currency" was removed' in page.inner_text(".cause")
        assert "currency" in page.inner_text(".cause del")
        assert page.locator(".mark.blamed").count() == 1 < page.locator(".mark").count()
        assert "invoice_settled" in page.inner_text(".path")
        assert page.locator("tr.meant .fate").all_inner_texts() == ["✗ no", "✓ yes"]
        viewer = page.locator("a[href^='https://traces.example/']").first.get_attribute("href")
        assert re.fullmatch(r"https://traces.example/t/[0-9a-f]{32}\?span=[0-9a-f]{16}", viewer)

        page.get_by_role("radio", name="Real").focus()
        for key in ("ArrowDown", "Tab", *"Sam", "Enter"):
            page.keyboard.press(key)
        page.wait_for_url("**/incidents/*?given=*")
        assert "Marked expected" in page.inner_text("[role=status]")
        assert page.locator("article .badge").first.inner_text() == "resolved"
        assert "needs:" in page.inner_text("#review pre")

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("heading", name="No open incidents").wait_for()
        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("button", name="No, nothing wrong").first.click()
        page.wait_for_url("**/review?given=*")
        assert "Marked fine" in page.inner_text("[role=status]")
        assert "by Sam" in page.inner_text("main")
        assert page.complaints == []
        assert all(address.startswith(site) for address in page.fetched)
    assert "seamwatch_incident_info{" not in HTTP.open(f"{site}/metrics").read().decode()


def test_markup_in_names_prompts_and_payloads_stays_text_and_nothing_spills_on_a_phone(tmp_path):
    markup = "<img src=x onerror=alert`1`></title></pre></svg><script>alert`2`</script>{{7*7}}" + "w" * 60

    def marked(value):
        return (
            re.sub("intake|INV-[0-9]+|supplier,", lambda word: word[0] + markup, value) if type(value) is str else value
        )

    spans = traffic.spans([traffic.HEALTHY] * 250 + [traffic.EDITED] * 150, service=f"<i>desk</i>{markup}")
    for span in spans:
        span.attributes = {key: marked(value) for key, value in span.attributes.items()}
    save(spans, tmp_path / "spans.binpb")
    result = CliRunner().invoke(main, ["analyze", str(tmp_path / "spans.binpb"), "--html", str(tmp_path / "out.html")])
    assert result.exit_code == 0, result.output
    with browser_page(color_scheme="dark", **PHONE) as page:
        page.goto((tmp_path / "out.html").as_uri())
        assert page.locator("img, script, i, form").count() == 0
        for place in (".headline", ".cause", ".path", ".edges", ".marks", "article .pair:last-of-type"):
            assert "<img src=x" in page.locator(place).first.inner_text(), place
        page.locator(".finding").click()
        assert "#incident-" in page.url
        assert not page.evaluate(SPILLS)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 23)"
        assert (page.complaints, len(page.fetched)) == ([], 1)
