import pytest

from seamwatch.clients import remote
from tests.support.exports import RUN
from tests.support.receiver import running_receiver
from tests.support.vendors.projects import ROOT, OnBraintrust, OnLangfuse, OnLangfuse3


@pytest.fixture(params=[OnLangfuse, OnLangfuse3, OnBraintrust])
async def project(request, tmp_path, monkeypatch):
    """It holds one run, whose root has not ended."""
    monkeypatch.setattr(remote, "RETRY", remote.RETRY.new(total=1, backoff_factor=0))
    async with request.param.stand_in().running() as api, running_receiver() as receiver:
        project = request.param(api, receiver, tmp_path / "cursor")
        for step in RUN[:-1]:
            project.write(step)
        project.write(ROOT, finished=False)
        yield project
