{% import "macros/text.sql" as words %}
-- One row per text column that has any value: how many of its values are written in each way.
{% set tests = {
    "point": words.is_number("value", "point"),
    "comma": words.is_number("value", "comma"),
    "with_point": "value like '%.%'",
    "with_comma": "value like '%,%'",
    "whole": words.matches("value", "0|-?[1-9][0-9]{0,17}"),
    "padded": words.matches("value", "0[0-9].*"),
    "decorated": words.matches("value", "-?[$€£] ?-?[0-9][0-9., ]*|-?[0-9][0-9., ]*[%$€£]|[(][$€£]?[0-9][0-9.,]*[)]"),
    "dated": words.is_dated("value"),
    "letter_f": "lower(value) = 'f'",
} %}
{% for family, (ones, zeros) in words.FLAGS.items() %}
{% do tests.update({family: words.among("lower(value)", ones + zeros)}) %}
{% endfor %}
select
    place,
    cast(sum(n) as bigint) as known,
    count(*) as different
    {% for name, test in tests.items() %}
    , cast(sum(case when {{ test }} then n else 0 end) as bigint) as {{ name }}
    {% endfor %}
from {{ values }}
group by place
