"""`claims extract`: a paper's claims as a claims file. It needs no deployment."""

import click
import msgspec

from reprobridge.cli.options import Invocation, print_json, shared_options
from reprobridge.files.claims_file import format_claims
from reprobridge.files.paper import load_paper

_ADVICE = """\
Check each claim against the paper: `where` and `quotation` say where it stands, and `notes` what is in doubt.
Delete what should not be tested. Without a `tolerance`, a value matches within the widest of: the noise
between seeds, 1% of the value, half of its last digit, and the paper's `spread`.
Then: reprobridge run PAPER --repo REPOSITORY --claims THIS_FILE"""


@click.command()
@click.argument("source", metavar="PAPER")
@click.option("--all", "everything", is_flag=True, help="Every result, not only the headline claims.")
@shared_options
def extract(invocation: Invocation, source: str, everything: bool) -> None:
    """Print the claims of PAPER: a PDF, LaTeX, Markdown, HTML or text file, a LaTeX folder or an arXiv id.

    \b
    Example:
      reprobridge claims extract paper.pdf > claims.toml
    """
    from reprobridge.agents.extractor.agent import no_claims, unread_inputs
    from reprobridge.agents.extractor.ranking import propose
    from reprobridge.agents.extractor.reading import read_paper

    file = load_paper(source)
    paper = read_paper(file.name, file.content)
    claims = propose(paper, everything=everything)
    if not claims:
        click.echo(no_claims(file.name, paper), err=True)
    elif paper.missing:
        click.echo(unread_inputs(file.name, paper), err=True)
    if invocation.json:
        listed = [{"id": claim.id, "kind": claim.kind, **msgspec.to_builtins(claim)} for claim in claims]
        print_json({"paper": paper.info, "claims": listed})
    elif claims:
        scope = "Every result" if everything else "The headline claims (--all gives the rest)"
        click.echo(format_claims(paper.info, claims, f"{scope} of {file.name}.\n{_ADVICE}"), nl=False)
