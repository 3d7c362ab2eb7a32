"""Without a reviewer's token, a falsification that nobody has signed changes nothing that can be seen."""

import json
import re
from types import SimpleNamespace

import pytest

from reprobridge.domain.digests import digest_of
from reprobridge.domain.events.verdicts import VerdictIssued
from tests.web.consoles import MARKUP, claim, crawl, events, running_console

CLAIM = "/papers/secret/claims/misses"
OUTPUT = CLAIM + "/outputs/" + digest_of(f"{MARKUP}\nacc 41.25\n".encode())
PLACES = {
    "counts": ["/", "/api/totals", "/api/papers", "/api/papers/secret"],
    "filters": [
        f"{root}/papers?verdict={name}" for root in ("", "/api") for name in ("falsified", "pending")
    ],
    "search and order": ["/papers", "/papers?q=falsified", "/papers?q=secret"],
    "paper": ["/papers/secret", "/api/papers/secret/claims"],
    "claim, with plot and history": [CLAIM, "/api" + CLAIM],
    "raw output": [OUTPUT, OUTPUT.replace("misses", "holds")],
    "report": ["/papers/secret/report", "/papers/secret/report?private=true"],
    "feeds": ["/feed.atom", "/papers/secret/feed.atom"],
    "badge": ["/papers/secret/badge.svg"],
    "leaderboard": ["/api/leaderboard"],
    "review queue": ["/review", "/api/review?kind=sign-off"],
}


def seen(visitor, paths):
    return {path: (response.status_code, response.text) for path in paths for response in [visitor.get(path)]}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """The same history twice: without any work on the claim "misses", and then with all of it."""
    with running_console(tmp_path_factory.mktemp("source")) as source:
        source.submit("secret", claim("holds"), claim("misses"))
        source.hand_in("secret", "grace", "misses")
        history = source.call(source.client.history, "secret")
        blobs = [path.read_bytes() for path in (source.home / "cache" / "blobs").rglob("*") if path.is_file()]
    hidden = [event for event in history if event.claim == "misses"]
    assert hidden[-1].report.verdict == "falsified"

    with running_console(tmp_path_factory.mktemp("home"), staff=False) as console:
        bus = console.client.bus

        def publish(events):
            for event in events:
                console.call(bus.publish, event)
            for name in {event.claim for event in events}:
                console.call(
                    bus.announce, [e for e in events if isinstance(e, VerdictIssued) and e.claim == name]
                )

        for content in blobs:
            console.call(bus.blobs.put, content)
        publish([event for event in history if event.claim != "misses"])
        visitors = {role: console.visitor(role) for role in (None, "participant", "reviewer")}
        paths = [path for group in PLACES.values() for path in group]
        pasts = [f"{CLAIM}?at={event.id}" for event in (hidden[1], hidden[-1])]
        # A reader's stamp is settled once the follower has passed the last public event.
        seen(visitors[None], ["/"])
        before = {role: seen(visitor, paths + pasts) for role, visitor in visitors.items()}
        publish(hidden)
        after = {role: seen(visitor, paths + pasts) for role, visitor in visitors.items()}
        yield SimpleNamespace(console=console, before=before, after=after, pasts=pasts, hidden=hidden)


@pytest.mark.parametrize("role", [None, "participant"])
@pytest.mark.parametrize("place", PLACES)
def test_it_changes_no_byte_of(story, place, role):
    for path in PLACES[place]:
        assert story.after[role][path] == story.before[role][path], path


def test_its_events_are_as_unknown_as_any_made_up_id(story):
    for path in story.pasts:
        assert story.after[None][path] == story.before[None][path]
        assert (story.after[None][path][0], story.after["reviewer"][path][0]) == (404, 200)


def test_a_reviewer_sees_it_everywhere_but_in_what_is_made_for_the_public(story):
    before, after = story.before["reviewer"], story.after["reviewer"]
    unchanged = {place for place, paths in PLACES.items() if all(after[p] == before[p] for p in paths)}
    assert unchanged == {"feeds", "badge", "leaderboard"}


def test_no_link_leads_a_reader_to_it(full):
    for path, response in crawl(full.visitor(), "/").items():
        assert "41.25" not in response.text, path
        assert "for sign-off" not in response.text, path


def test_challenging_it_is_refused_like_challenging_any_pending_claim(full):
    participant, action = full.visitor("participant"), {"action": "challenge", "reason": "No."}
    hidden = full.verdict("trees", "misses")
    guess = full.settle("trees").claims["misses"].verdict.id

    def refusal(name, **fields):
        response = participant.post(f"/api/papers/trees/claims/{name}/actions", json=action | fields)
        return response.status_code, response.text.replace(name, "")

    assert refusal("misses") == refusal("theorem")
    assert refusal("misses", verdict_id=guess) == refusal("misses", verdict_id="another")
    assert full.verdict("trees", "misses") == hidden


def test_the_stream_of_verdicts_is_silent_until_the_sign_off(console):
    console.submit("streamed", claim("misses"))
    with console.visitor().stream("GET", "/api/verdicts/stream?paper=streamed&from_start=true") as stream:
        console.submit("streamed", claim("misses"), claim("holds"))
        console.call(console.client.review.sign_off, "streamed", "misses")
        told = events(stream)
        reports = [json.loads(next(told)["data"]) for _ in range(2)]
    assert [(r["id"], r["verdict"], r["public"]) for r in reports] == [
        ("holds", "verified", True),
        ("misses", "falsified", True),
    ]


def test_a_readers_page_is_not_even_told_that_something_changed(console):
    console.submit("quiet", claim("misses"))
    reader, reviewer = console.visitor(), console.visitor("reviewer")

    def stamp(visitor):
        return re.search(r"stamp=([\w-]+)", visitor.get("/papers/quiet").text)[1]

    public, private = stamp(reader), stamp(reviewer)
    console.call(console.client.review.attach_authors_answer, "quiet", "misses", "We are looking into it.")
    with reviewer.stream("GET", f"/changes?paper=quiet&stamp={private}") as stream:
        next(events(stream))
    assert stamp(reader) == public
    with reader.stream("GET", f"/changes?paper=quiet&stamp={public}") as stream:
        console.settle("quiet")
        console.call(console.client.review.sign_off, "quiet", "misses")
        epoch, count = public.split("-")
        assert next(events(stream))["data"] == f"{epoch}-{int(count) + 1}"


def test_the_last_public_verdict_stands_while_a_later_one_waits_for_sign_off(console):
    console.submit("reopened", claim("disputed"))
    paths = [
        "/api/papers/reopened/claims",
        "/api/papers/reopened/claims/disputed",
        "/papers/reopened/feed.atom",
    ]
    before = seen(console.visitor(), paths)
    console.call(console.client.review.judge, "reopened", "disputed", "falsified", "B is right.")
    assert console.verdict("reopened", "disputed").waiting_for == "sign-off"
    assert seen(console.visitor(), paths) == before
    assert "B is right" not in console.visitor().get("/papers/reopened/claims/disputed").text


def test_a_refused_falsification_stays_out_of_the_history(console):
    console.submit("refused", claim("misses"))
    console.call(console.client.review.judge, "refused", "misses", "inconclusive", "The data differ.")
    console.settle("refused")
    page = console.visitor().get("/papers/refused/claims/misses").text
    assert "The data differ." in page
    assert "Verdict 1" not in page
    assert "/outputs/" not in page


def test_a_sign_off_publishes_the_evidence(console):
    console.submit("signed", claim("misses"))
    console.call(console.client.review.sign_off, "signed", "misses")
    console.settle("signed")
    reader = console.visitor()
    assert "acc 41.25" in reader.get(OUTPUT.replace("secret", "signed")).text
    assert "1 falsified" in reader.get("/papers/signed/badge.svg").text
