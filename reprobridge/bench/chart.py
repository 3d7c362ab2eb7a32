"""Scores as an SVG bar chart, with their intervals."""

from collections.abc import Sequence

import jinja2

from reprobridge.bench.scores import Score

_CHART = """\
{% set height = 24 * scores | length %}
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {{ height + 56 }}"
 font-family="sans-serif" font-size="12">
<title>Claims reproduced, with 95% intervals</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="20" font-weight="bold">Claims reproduced, with 95% intervals</text>
{% for percent in range(0, 101, 25) %}
<path d="M{{ 330 + 4 * percent }} 30v{{ height }}" stroke="#ddd"/>
<text x="{{ 330 + 4 * percent }}" y="{{ height + 46 }}" text-anchor="middle">{{ percent }}%</text>
{% endfor %}
{% for score in scores %}
{% set low, high = score.interval %}
<g transform="translate(330 {{ 18 + 24 * loop.index }})">
<text x="-8" y="4" text-anchor="end">{{ score.condition }}, {{ score.reproducer | truncate(28, true) }}</text>
<rect y="-8" width="{{ 400 * score.rate }}" height="16" fill="#9cc3e6"/>
<path d="M{{ 400 * low }} -4v8m0 -4H{{ 400 * high }}m0 -4v8" stroke="#222" fill="none"/>
<text x="410" y="4">{{ score.successes }}/{{ score.claims }}</text>
</g>
{% endfor %}
</svg>
"""


def chart(scores: Sequence[Score]) -> str:
    return jinja2.Environment(autoescape=True, trim_blocks=True).from_string(_CHART).render(scores=scores)
