"""What a person can do about a claim. A form and the API send the same fields."""

from typing import Literal

from litestar.exceptions import HTTPException
from litestar.status_codes import HTTP_409_CONFLICT
from msgspec import Struct

from reprobridge.domain.errors import InputError
from reprobridge.web.access import Right, Visit
from reprobridge.web.dossier import Dossier


class _Action(Struct, kw_only=True, tag_field="action", forbid_unknown_fields=True):
    # The verdict that the reviewer read. The action is refused if another has superseded it.
    verdict_id: str | None = None


class Answer(_Action, tag="answer"):
    answer: str


class Judge(_Action, tag="judge"):
    verdict: Literal["verified", "falsified", "toy", "inconclusive", "contested"]
    reason: str


class SignOff(_Action, tag="sign-off"):
    note: str = ""


class Challenge(_Action, tag="challenge"):
    reason: str


class AuthorsAnswer(_Action, tag="authors-answer"):
    text: str


class Retry(_Action, tag="retry"):
    """Sends the claim's failed work back to its agents."""


Action = Answer | Judge | SignOff | Challenge | AuthorsAnswer | Retry
_RIGHTS: dict[type[Action], Right] = {Challenge: "take-part", Retry: "operate"}


def superseded(what: str) -> HTTPException:
    return HTTPException(
        f"{what} changed after you read it. Look again first.", status_code=HTTP_409_CONFLICT
    )


async def act(visit: Visit, paper: str, dossier: Dossier, action: Action) -> None:
    visit.require(_RIGHTS.get(type(action), "review"))
    review, claim, standing = visit.client.review, dossier.claim.id, dossier.entry.verdict
    if action.verdict_id and action.verdict_id != (standing and standing.id):
        raise superseded("The verdict")
    match action:
        case Answer():
            await review.answer(paper, claim, action.answer)
        case Judge():
            await review.judge(paper, claim, action.verdict, action.reason)
        case SignOff():
            await review.sign_off(paper, claim, action.note)
        case Challenge():
            # By what the visitor may see, or the reply would tell them that a private verdict exists.
            if dossier.report.verdict == "pending":
                raise InputError(f'The claim "{claim}" is pending, so there is no verdict to challenge.')
            await review.challenge(paper, claim, action.reason)
        case AuthorsAnswer():
            await review.attach_authors_answer(paper, claim, action.text)
        case Retry():
            for letter in dossier.failures:
                await visit.client.retry(letter)


async def approve(visit: Visit, versions: dict[str, dict[str, str]]) -> int:
    """Approves claims, given by paper with the version that was read. If any has changed, approves none."""
    for paper, read in versions.items():
        standing = {claim.id: claim.version for claim in await visit.tables.claims(paper)}
        for claim, version in read.items():
            if claim not in standing:
                raise InputError(f'The paper "{paper}" has no claim "{claim}".')
            if standing[claim] != version:
                raise superseded(f'The claim "{claim}"')
    review = visit.client.review
    return sum([len(await review.approve(paper, list(read))) for paper, read in versions.items() if read])
