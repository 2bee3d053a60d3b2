import asyncio
import signal

from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.cli.wiring import reload
from seamwatch.config.settings import Sources, load_settings
from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import Unavailable
from tests.support import traffic
from tests.support.server import Server
from tests.support.services import until


def forbidding(name):
    return f"assertions: [{{id: {name}, forbid: {{tool: send_payment}}}}]"


def test_a_server_follows_its_file_and_a_bad_one_keeps_the_old_rules(tmp_path):
    config, sessions = tmp_path / "s.yaml", iter(traffic.sessions([traffic.HEALTHY] * 3))

    def mount(name, content):
        """As Kubernetes does it: the file is a link, and the link is swapped."""
        (tmp_path / name).write_text(content)
        (tmp_path / "next").symlink_to(name)
        (tmp_path / "next").replace(config)

    def in_force(count):
        server.send(*traffic.bodies(next(sessions)))
        return [(a["id"], a["failed"]) for a in server.report_after(count)["pipelines"][0]["assertions"]]

    def await_gauge(value):
        until(lambda: f"seamwatch_config_reload_successful {value}" in server.get("/metrics"), "the reload")

    mount("1", forbidding("first"))
    with Server(tmp_path / "data", "--config", str(config)) as server:
        assert in_force(1) == [("first", 1)]
        mount("2", "assertions: [{id: broken}]")
        await_gauge(0)
        assert in_force(2) == [("first", 2)]
        mount("3", forbidding("second"))
        server.process.send_signal(signal.SIGHUP)
        await_gauge(1)
        assert in_force(3) == [("second", 1)]
        drafted = CliRunner().invoke(main, ["draft", "--server", server.web])
        assert "- fetch_invoice.invoice_id  # arrives in 100% of 3" in drafted.output
        assert server.stop() == 0


async def test_rules_that_could_not_be_logged_are_tried_again(tmp_path, monkeypatch, caplog):
    class Runtime:
        tries, done = 0, asyncio.Event()

        async def configure(self, rules):
            self.tries += 1
            if self.tries == 1:
                raise Unavailable("the disk is full")
            self.done.set()

    monkeypatch.setattr(reload, "_LOOK_EVERY", 0.01)
    (config := tmp_path / "s.yaml").write_text(forbidding("new") + "\nweb: {address: '127.0.0.1:1'}")
    reloader = reload.Reloader(load_settings(), Sources(config), runtime := Runtime(), Health())
    async with reloader.following():
        await asyncio.wait_for(runtime.done.wait(), 30)
    assert (runtime.tries, reloader.rules.assertions[0].id) == (2, "new")
    assert "the change under `web` takes a restart" in caplog.text
