import pytest

from reprobridge.sandbox.hardware import math_variables


@pytest.mark.parametrize(
    ("vendor", "flags", "is_told"),
    [
        ("AuthenticAMD", "sse2 fma avx avx2", True),
        ("AuthenticAMD", "sse2 fma avx", False),
        ("GenuineIntel", "sse2 fma avx avx2 avx512f", False),
    ],
)
def test_mkl_is_told_to_use_avx2_only_where_it_can_and_would_not(vendor, flags, is_told):
    variables = math_variables(f"vendor_id\t: {vendor}\nflags\t\t: {flags}\n")
    assert ("MKL_DEBUG_CPU_TYPE" in variables) == is_told
