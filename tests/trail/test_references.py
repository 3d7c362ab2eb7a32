from reprobridge.domain.digests import digest_of
from reprobridge.domain.events.papers import Document, PaperSubmitted
from reprobridge.domain.events.reproductions import ReproductionFinished
from reprobridge.domain.evidence import Execution, Reproduction
from reprobridge.domain.experiments import Experiment, Lock, Metric, Setup
from reprobridge.trail.references import references
from tests.trail.stories import message, stamped

TREE, PINS, OUTPUT, RESULT, MENTIONED = (digest_of(bytes([n])) for n in range(5))
EXPERIMENT = Experiment(claim="lda", command="true", metric=Metric(pattern="(1)"))
FINISHED = ReproductionFinished(
    reproduction=Reproduction(
        id="r",
        by="ada",
        claim_version="v",
        setup=Setup(tree=TREE, lock=Lock(python="3.11", pins=PINS), experiment=EXPERIMENT),
        executions=(Execution(seed=0, hash_seed=0, output=OUTPUT, result_files={"a": RESULT}),),
        notes=(MENTIONED,),
    )
)


def test_digests_are_found_by_their_type_at_any_depth():
    found = references(*message(stamped(FINISHED)))
    assert set(found) == {(TREE, "tree"), (PINS, "file"), (OUTPUT, "file"), (RESULT, "file")}


def test_what_is_no_digest_never_becomes_a_path():
    subject, data = message(stamped(FINISHED))
    assert references(subject, data.replace(OUTPUT.encode(), b"sha256:../../signing.key")) == []
    assert references(subject, data.replace(b'"%s"' % OUTPUT.encode(), b"7")) == []
    assert references(subject + ".later", data) == []


def test_a_document_belongs_with_the_papers():
    event = PaperSubmitted(document=Document(name="a.pdf", digest=OUTPUT))
    assert references(*message(stamped(event))) == [(OUTPUT, "paper")]
