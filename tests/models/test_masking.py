import pytest

from reprobridge.models.masking import mask_output, mask_results


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("GCN reaches 81.5% on Cora.", "GCN reaches ▮% on Cora."),
        ("Ours | 0.91 ± 0.02 | 17", "Ours | ▮ ± ▮ | ▮"),
        ("The perplexity on CIFAR-10 is 57.", "The perplexity on CIFAR-10 is ▮."),
        ("It comes to 0.912 in the end.", "It comes to ▮ in the end."),
        ("It is 3x as quick, at 94,5 %.", "It is ▮x as quick, at ▮ %."),
        ("With a learning rate of 0.01 the error is 0.2.", "With a learning rate of 0.01 the error is ▮."),
        ("We train 2 layers of 16 units for 200 epochs, with β2 = 0.999.", None),
        ("Accuracy is by 10-fold cross-validation with 1-NN.", None),
        ("python train.py --epochs 200 --lr 0.0125", None),
    ],
)
def test_results_are_masked_and_settings_kept(text, masked):
    assert mask_results(text) == (masked or text)


def test_a_known_value_is_masked_in_any_spelling_and_beside_any_word():
    assert (
        mask_results("Then 0.7, or 70, by seed 70.0; not 7.", known=[70.04])
        == "Then ▮, or ▮, by seed ▮; not 7."
    )


def test_code_keeps_its_constants_but_not_a_result_in_it():
    code = "acc = 100 * hits[0] / n % 10\nrate = 0.05\n# should get 81\nexpected = 0.81\nTARGET = 81.5"
    assert mask_results(code, code=True) == (
        "acc = 100 * hits[0] / n % 10\nrate = 0.05\n# should get ▮\nexpected = ▮\nTARGET = ▮"
    )


def test_output_keeps_only_the_line_numbers_of_a_traceback():
    output = 'File "run.py", line 12, in main\nacc=0.81 top-0.5 (7/9) 1e-3'
    assert mask_output(output) == 'File "run.py", line 12, in main\nacc=▮ top-▮ (▮/▮) ▮'
