"""The sealed copy of a large collection: it saves fetching, and never changes what the person sees."""

import base64
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from hashee_sdk.formats.primitives import frame, unframe
from tests.browser import driving
from tests.browser.driving import open_unlocked
from tests.servers import Server

pytestmark = pytest.mark.browser

NOTES = 700
# The function put in gets each store's name and values, and gives back the values to write.
_WITH_COPY = """async () => {
    const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result); });
    if (!(await indexedDB.databases()).length) return {};
    const database = await done(indexedDB.open("hashee.copy"));
    const found = {};
    for (const name of database.objectStoreNames) {
        const store = database.transaction(name, "readwrite").objectStore(name);
        const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
        await Promise.all((%s)(name, values).map((value, at) => done(store.put(value, keys[at]))));
        found[name] = Object.fromEntries(keys.map(([, version], at) => [version, values[at].toBase64?.()]));
    }
    database.close();
    return found;
}"""


def copy_in(page, work="() => []"):
    return page.evaluate(_WITH_COPY % work)


def versions(person):
    return {each["version"] for each in person.client.api.call("GET", "/v1/items/knowledge/segments")}


def fill(person, count=NOTES):
    return person.client.add_notes(
        {"title": f"Note {n}.", "body": "marmalade 周报 😀", "tags": ["breakfast"]} for n in range(count)
    )


def eventually(page, check):
    for _ in range(400):
        if check():
            return
        page.wait_for_timeout(50)
    pytest.fail("It never came true.")


def loaded(page, person, total=NOTES):
    """Wait until all is searchable, and the copy holds just what the server has."""
    expect(page.locator("#count")).to_have_text(f"{total:,} in all")
    wanted = versions(person)
    eventually(page, lambda: set(copy_in(page).get("indexes", ())) == wanted)


def finds(page, words, *titles):
    page.get_by_label("Search").fill(words)
    expect(page.locator("#rows [data-slot=title]")).to_have_text(list(titles))


def fetches_of(page):
    sent = []
    page.on("request", lambda request: "cursor=" in request.url and sent.append(request.url))
    return sent


def erased(page):
    eventually(page, lambda: page.evaluate("indexedDB.databases()") == [])


@pytest.fixture
def ids(page, person):
    """Of notes that `page` has a copy of."""
    made = fill(person)
    open_unlocked(page, person, "/notes/")
    loaded(page, person)
    return made


def test_a_return_visit_fetches_only_the_newest_and_no_plaintext_is_kept(page, person, ids):
    fetched = fetches_of(page)
    page.reload()
    loaded(page, person)
    finds(page, "note 3. 周报 😀 MARMALADE 69", "Note 693.")
    finds(page, "69 9. 6 66", "Note 669.")
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#rows li")).to_have_count(250)
    assert fetched == []
    kept = b"".join(base64.b64decode(value) for store in copy_in(page).values() for value in store.values())
    assert len(kept) > 100 * NOTES
    assert not any(word.encode() in kept for word in ("marmalade", "breakfast", "Note ", "周报"))


def test_changes_made_elsewhere_are_fetched_and_what_they_replace_is_erased(page, person, ids):
    before = versions(person)
    person.client.update_note(ids[1], title="Rewritten")
    person.client.delete_notes([ids[2]])
    person.client.add_notes([{"title": "Added"}, *[{"title": "Filler"}] * 100])
    page.reload()
    loaded(page, person, NOTES + 100)
    finds(page, "rewritten", "Rewritten")
    finds(page, "added", "Added")
    page.get_by_label("Search").fill("marmalade note")
    expect(page.locator("#count")).to_have_text("698 of 800")
    assert before & versions(person)


def test_a_deletion_here_leaves_the_copy_at_once_and_another_tab_goes_on(page, person, ids):
    other = page.context.new_page()
    other.goto("/notes/")
    loaded(other, person)
    before = versions(person)
    finds(page, "111.", "Note 111.")
    page.locator("#rows .stretch").click()
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#count")).to_have_text("0 of 699")
    eventually(page, lambda: [len(store) for store in copy_in(page).values()] == [len(before) - 1] * 2)
    finds(page, "112.", "Note 112.")

    person.client.update_note(ids[113], title="Note 113. Edited")
    finds(other, "113.", "Note 113. Edited")
    finds(other, "111.")
    expect(other.locator("#count")).to_have_text("0 of 699")
    expect(other.locator("#warning")).to_be_hidden()


def test_a_collection_that_shrinks_to_one_page_leaves_no_copy(page, person, ids):
    person.client.delete_notes(ids[5:])
    page.reload()
    expect(page.locator("#count")).to_have_text("5 in all")
    eventually(page, lambda: not any(copy_in(page).values()))


@pytest.mark.parametrize("store", ["indexes", "packs"])
@pytest.mark.parametrize(
    "change",
    [
        "values.map((value) => value.map((byte, at) => at % 97 === 96 ? byte ^ 1 : byte))",
        "values.map((_, at) => values.at(at - 1))",
        "values.map(() => 'no bytes')",
    ],
    ids=["altered", "swapped", "of another type"],
)
def test_a_copy_that_was_tampered_with_is_fetched_again(page, person, ids, store, change):
    copy_in(page, f"(name, values) => name === '{store}' ? {change} : []")
    fetched = fetches_of(page)
    page.reload()
    expect(page.locator("#count")).to_have_text("700 in all")
    finds(page, "111.", "Note 111.")
    expect(page.locator("#warning")).to_be_hidden()
    assert fetched


def test_what_a_server_spoils_once_is_not_kept(page, person):
    fill(person)

    def spoil(route):
        cursor, records = unframe(route.fetch().body())
        *others, last = unframe(records)
        header, body, *rest = unframe(last)
        route.fulfill(body=frame(cursor, frame(*others, frame(header, body[:-1], *rest))))

    page.route("**/packed?*cursor=*", spoil)
    open_unlocked(page, person, "/notes/")
    expect(page.locator("#count")).to_have_text("699 in all")
    expect(page.get_by_role("alert")).to_contain_text("are not shown: 1.")
    page.unroute("**/packed?*cursor=*")
    page.reload()
    loaded(page, person)


def test_a_search_says_that_it_is_partial_until_all_has_come(page, person):
    fill(person)
    page.route("**/packed?*cursor=*", lambda route: route.abort())
    open_unlocked(page, person, "/notes/")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    finds(page, "111.")
    expect(page.locator("#count")).to_have_text("Decrypting… 100 so far")
    expect(page.locator("#no-match")).to_be_hidden()


def test_signing_out_erases_it_though_another_tab_has_it_open(page, person, ids):
    other = page.context.new_page()
    other.goto("/notes/")
    loaded(other, person)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("[name=login]")).to_be_visible()
    erased(page)


def test_a_login_that_has_ended_erases_it(page, ids):
    page.context.clear_cookies()
    page.reload()
    erased(page)


def test_another_persons_login_erases_it(page, ids, people, server):
    page.context.add_cookies([{"name": "sessionid", "value": next(people).login, "url": server.url}])
    page.goto("/agents/")
    erased(page)


def test_a_vault_reset_elsewhere_erases_it(page, person, ids, server):
    reset = (
        "from accounts.models import User; from core.actors import Actor; from portal.workflows import reset_vault;"
        f"reset_vault(actor=Actor('user', User.objects.get(id={person.id!r}).id, full_access=True))"
    )
    server.manage("shell", "-v0", "-c", reset)
    page.reload()
    expect(page.get_by_role("heading", name="Save your vault key")).to_be_visible()
    erased(page)


def test_a_restored_database_that_gives_out_the_same_revisions_is_noticed(new_page, tmp_path):
    with Server(tmp_path, postgres="") as server, closing(sqlite3.connect(":memory:")) as backup:
        person = next(driving.people(server))
        page = new_page(person, on=server)
        open_unlocked(page, person, "/notes/")
        [database] = server.data_dir.glob("*.sqlite3")
        with closing(sqlite3.connect(database)) as live:
            live.backup(backup)
            fill(person)
            page.reload()
            loaded(page, person)
            backup.backup(live)
        person.client.add_notes({"title": f"Other {n}."} for n in range(NOTES))
        page.reload()
        loaded(page, person)
        finds(page, "111.", "Other 111.")
        finds(page, "marmalade")


@pytest.mark.parametrize("lacking", ["nothing", "IndexedDB", "room", "workers"])
def test_many_segments_load_whatever_the_browser_lacks(page, person, lacking):
    fill(person, 3000)
    refusals = {
        "IndexedDB": "Object.defineProperty(window, 'indexedDB', {get() { throw new Error('Refused'); }})",
        "room": "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError'); }",
    }
    page.add_init_script(refusals.get(lacking, ""))
    workers, held = [], []
    page.on("worker", lambda worker: workers.append(worker))
    if lacking == "workers":
        page.context.route("**/worker-*.js", lambda route: route.abort())
    if lacking == "nothing":
        page.route("**/packed?*cursor=*", lambda route: held.append(route))
    open_unlocked(page, person, "/notes/")
    if lacking == "nothing":  # Or the page might finish before a worker is ready.
        eventually(page, lambda: workers and workers[0].evaluate("self.onmessage !== null"))
        page.route("**/packed?*cursor=*", lambda route: route.continue_())
        for route in held:
            route.continue_()
    expect(page.locator("#count")).to_have_text("3,000 in all")
    finds(page, "1111.", "Note 1111.")
