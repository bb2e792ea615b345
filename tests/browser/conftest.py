import pytest
from playwright.sync_api import expect

from tests.browser import driving
from tests.servers import ROOT

PATIENCE_MS = 20_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright's event loop runs, Django refuses queries on this thread."""
    if not driving.CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    assert (ROOT / "hashee/static/manifest.json").exists(), "Run `npm run build` first."
    with driving.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def people(server):
    return driving.people(server)


@pytest.fixture
def person(people):
    return next(people)


@pytest.fixture
def new_page(browser, server):
    """`new_page(account=None, **context_options)`. A script error or a CSP breach fails the test."""
    pages, faults = [], []

    def make(account=None, *, on=server, **options):
        page = driving.new_page(browser, on, account, **options)
        page.context.set_default_timeout(PATIENCE_MS)
        page.context.on("weberror", lambda fault: faults.append(fault.error))
        page.context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        pages.append(page)
        return page

    yield make
    for page in pages:
        page.context.close()
    assert not faults


@pytest.fixture
def page(new_page, person):
    """Signed in as `person`, and locked."""
    return new_page(person)
