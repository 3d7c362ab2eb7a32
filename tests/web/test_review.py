"""What reviewers do through forms and the API."""

import pytest
from bs4 import BeautifulSoup

from reprobridge.domain.events.operations import WorkFailed
from tests.web.consoles import claim


@pytest.fixture(scope="module")
def reviewer(console):
    return console.visitor("reviewer", "lin")


def edit_form(reviewer, paper, number=0):
    """The fields as a browser would send them."""
    form = BeautifulSoup(reviewer.get(f"/papers/{paper}/edit").text, "html.parser").select("main form")[
        number
    ]
    typed = {area["name"]: area.text.replace("\n", "\r\n") for area in form.select("textarea")}
    return typed | {field["name"]: field["value"] for field in form.select("input[value]")}


def listed(reviewer, paper):
    return {entry["id"]: entry for entry in reviewer.get(f"/api/papers/{paper}/claims").json()}


@pytest.mark.parametrize("number", [0, 1])
def test_saving_a_form_untouched_changes_no_claim(console, reviewer, number):
    odd = claim("holds", text="Two\nlines,  spaced.", value=90.10, decimals=2, spread=1e-5, qualifiers=("a",))
    console.submit("untouched", odd)
    response = reviewer.post("/papers/untouched/edit", data=edit_form(reviewer, "untouched", number))
    assert response.headers["location"].endswith("done=unchanged")


def test_claims_are_changed_and_dropped_in_one_go(console, reviewer):
    console.submit("edited", claim("holds-1"), claim("holds-2"), claim("holds-3"))
    form = edit_form(reviewer, "edited") | {
        "0.value": " 0.900 ",
        "0.unit": "fraction",
        "0.where": "",
        "2.drop": "on",
    }
    assert reviewer.post("/papers/edited/edit", data=form).status_code == 303
    claims = listed(reviewer, "edited")
    assert [(name, entry["waiting_for"]) for name, entry in claims.items()] == [
        ("holds-2", None),
        ("holds-1", "claim-review"),
    ]
    changed = claims["holds-1"]["specification"]
    assert (changed["value"], changed["decimals"], changed["unit"], "where" in changed) == (
        0.9,
        3,
        "fraction",
        False,
    )
    assert reviewer.post("/papers/edited/edit", data=form).status_code == 409


def test_a_mistyped_field_is_named_and_nothing_is_saved(console, reviewer):
    console.submit("mistyped")
    before = listed(reviewer, "mistyped")
    form = edit_form(reviewer, "mistyped") | {"0.text": "New words.", "1.value": "9,5"}
    error = reviewer.post("/papers/mistyped/edit", data=form).json()["error"]
    assert 'claim "misses", key "value": "9,5" is not a number' in error
    assert listed(reviewer, "mistyped") == before


def test_only_the_version_that_was_read_is_approved(console, reviewer):
    console.submit("versions")
    read = {name: entry["version"] for name, entry in listed(reviewer, "versions").items()}
    reviewer.patch("/api/papers/versions/claims", json={"claims": [{"id": "misses", "value": 41.25}]})
    assert reviewer.post("/api/papers/versions/approvals", json={"versions": read}).status_code == 409
    assert not any(entry.approved for entry in console.settle("versions").listed())
    del read["misses"]
    assert reviewer.post("/api/papers/versions/approvals", json={"versions": read}).status_code == 202
    assert [entry.approved for entry in console.settle("versions").listed()] == [True, False]


def test_only_the_verdict_that_was_read_is_signed_off(console, reviewer):
    console.submit("stale", claim("misses"))
    path = "/api/papers/stale/claims/misses"
    read = reviewer.get(path).json()["verdict_id"]
    console.hand_in("stale", "grace", "misses")
    assert (
        reviewer.post(f"{path}/actions", json={"action": "sign-off", "verdict_id": read}).status_code == 409
    )
    read = reviewer.get(path).json()["verdict_id"]
    assert (
        reviewer.post(f"{path}/actions", json={"action": "sign-off", "verdict_id": read}).status_code == 202
    )
    assert console.verdict("stale", "misses").public


def test_an_answer_a_judgement_and_a_challenge_reach_the_judge_in_their_senders_name(console, reviewer):
    console.submit("people", claim("asks"), claim("disputed"))
    path = "/papers/people/claims"
    reviewer.post(f"{path}/asks", data={"action": "answer", "option": "test acc", "answer": ""})
    assert console.settle("people").claims["asks"].answers == ["test acc"]
    assert console.verdict("people", "asks").verdict == "verified"
    reviewer.post(f"{path}/disputed", data={"action": "judge", "verdict": "toy", "reason": "Too small"})
    assert console.verdict("people", "disputed").reason.startswith("Judged by lin: Too small.")
    console.visitor("participant", "grace").post(
        f"{path}/asks", data={"action": "challenge", "reason": "Luck"}
    )
    assert console.verdict("people", "asks").reason.endswith("Challenged by grace: Luck.")
    reviewer.post(f"{path}/asks", data={"action": "authors-answer", "text": "It is no luck."})
    assert console.verdict("people", "asks").authors_answers == ("It is no luck.",)


def test_an_operator_retries_failed_work_from_the_claims_page(console):
    console.agents.audits["unlucky"] = RuntimeError("out of memory")
    console.submit("failing", claim("holds"))
    assert WorkFailed in map(type, console.hand_in("failing", "unlucky", "holds").work.values())
    del console.agents.audits["unlucky"]
    operator, path = console.visitor("operator"), "/papers/failing/claims/holds"
    assert 'id="do-retry"' in operator.get(path).text
    operator.post(path, data={"action": "retry"})
    assert console.verdict("failing", "holds").reproductions[-1].audit.status == "valid"


@pytest.mark.parametrize(
    ("path", "fields", "cause"),
    [
        ("/approve", {}, "Tick at least one"),
        ("/approve", {"claim": "[1"}, "Expected"),
        ("/approve", {"claim": '["trees", "none", "v"]'}, 'no claim "none"'),
        ("/papers/trees/claims/holds", {"action": "sign-off"}, "waits for nothing"),
        ("/papers/trees/claims/holds", {"action": "erase"}, "erase"),
        ("/papers/trees/claims/asks", {"action": "answer", "answer": " "}, "1 to 20,000 characters"),
        (
            "/papers/trees/claims/disputed",
            {"action": "judge", "verdict": "pending", "reason": "a"},
            "pending",
        ),
    ],
)
def test_a_wrong_request_is_told_why(full, path, fields, cause):
    response = full.visitor("reviewer").post(path, data=fields)
    assert (response.status_code, cause in response.json()["error"]) == (400, True), response.text
