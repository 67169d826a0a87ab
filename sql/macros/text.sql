{# Reading text as numbers, flags, codes and dates. The patterns mean the same to DuckDB and to Spark. #}

{% from "macros/columns.sql" import number_label %}
{% set MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "\\N"] %}
{# Each family's words for 1, and for 0. #}
{% set FLAGS = {
    "digits": (["1"], ["0"]), "yes": (["y", "yes"], ["n", "no"]), "truth": (["t", "true"], ["f", "false"])
} %}
{# Each decimal mark, and what may then separate the thousands. #}
{% set MARKS = {"point": (".", "[, '\u00a0\u202f]"), "comma": (",", "[. '\u00a0\u202f]")} %}
{% set AMOUNT = "-?[$€£] ?-?[0-9][0-9., ]*|-?[0-9][0-9., ]*[%$€£]|[(][$€£]?[0-9][0-9.,]*[)]" %}
{% set CLOCK = "(?:[ T:]+[0-9]{1,2}:[0-9]{2}.*)?" %}
{% set SLASHED = "([0-9]{1,2})[/-]([0-9]{1,2})[/-]([0-9]{4})" %}
{# Each way to write a date, and which of its groups are the year, the month and the day. #}
{% set DATES = [
    ("([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", 1, 2, 3),
    ("([0-9]{1,2})[.]([0-9]{1,2})[.]([0-9]{4})", 3, 2, 1),
    ("([0-9]{1,2})[-/ ]?([A-Za-z]{3})[A-Za-z]*[-/ ]?([0-9]{4})", 3, 2, 1),
    ("([A-Za-z]{3})[A-Za-z]*[.]? ([0-9]{1,2}),? ([0-9]{4})", 3, 1, 2),
] %}
{% set MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"] %}

{% macro matches(value, pattern) %}
{{ "regexp_like" if dialect == "spark" else "regexp_matches" }}({{ value }}, {{ ("^(?:" ~ pattern ~ ")$") | text }})
{%- endmacro %}

{% macro among(value, words) %}{{ value }} in ({{ words | map("text") | join(", ") }}){% endmacro %}

{#
Text without its padding, or NULL if it stands for a missing value. The words are tested four at a time:
DuckDB turns a longer list into a join, which loses the order of the rows. With `truths`, Python's and R's truth values
take SQL's spelling.
#}
{% macro cleaned(column, truths=false) %}
{% set trimmed = "trim(cast(" ~ column ~ " as string))" %}
case {% for few in MISSING | batch(4) %}when {{ among(trimmed, few) }} then null {% endfor %}
{% if truths %}when {{ among(trimmed, ["True", "TRUE", "False", "FALSE"]) }} then lower({{ trimmed }}) {% endif %}else {{ trimmed }} end
{%- endmacro %}

{# A column of any of an extract's types as text, or NULL if it is missing. #}
{% macro code(column, type) %}
{% if type == "double" %}case when not isnan({{ column }}) then {{ number_label(column) }} end
{%- elif type in ["integer", "boolean"] %}cast({{ column }} as string)
{%- elif type == "decimal" %}
{% set digits = "cast(" ~ column ~ " as string)" %}
{# Five or more places are an engine's default, such as Spark's 18, and not how the code was written. #}
case when {{ digits }} like '%._____%' then regexp_replace({{ digits }}, {{ "[.]?0+$" | text }}, '') else {{ digits }} end
{%- else %}{{ cleaned(column, truths=true) }}
{%- endif %}
{% endmacro %}

{# What the first group of `pattern` takes from a value that it matches, and any other value as it is. #}
{% macro shortened(value, pattern) %}regexp_replace({{ value }}, {{ pattern | text }}, {{ ("$1" if dialect == "spark" else "\\1") | text }}){% endmacro %}

{% macro without_zero_fraction(value) %}regexp_replace({{ value }}, {{ "[.]0+$" | text }}, ''){% endmacro %}

{# A code as a fitted model spells it: see extract/codes.py. #}
{% macro level(value, respelling) %}
{% set plain = shortened(value, respelling.zeros) %}
{% if respelling.exact %}case when {{ among(value, respelling.exact) }} then {{ value }} else {% endif %}
{% if respelling.by_plain %}case {{ plain }}{% for key, level in respelling.by_plain.items() %} when {{ key | text }} then {{ level | text }}{% endfor %} else {{ plain }} end{% else %}{{ plain }}{% endif %}
{{ " end" if respelling.exact }}
{%- endmacro %}

{# An id as text. In a text file, pandas writes a whole double as 7.0 and R as 1e+05. #}
{% macro id(column, type) %}
{% if type == "decimal" %}{{ without_zero_fraction(code(column, type)) }}
{%- elif type in ["raw", "mixed"] %}
case when {{ matches(column, " *([1-9][0-9]{0,14}[.]0+|[1-9]([.][0-9]+)?e[+](0[5-9]|1[0-4])) *") }}
then cast(try_cast(try_cast({{ column }} as double) as bigint) as string) else {{ cleaned(column) }} end
{%- else %}{{ code(column, type) }}
{%- endif %}
{% endmacro %}

{# A column of an extract as one of the conversions of extract/conversions.py. #}
{% macro converted(column, type, conversion, respelling, date_format) %}
{% set as_text = code(column, type) %}
{% if conversion == "code" %}{{ level(as_text, respelling) if respelling else as_text }}
{%- elif conversion == "whole_code" %}{{ without_zero_fraction(as_text) }}
{%- elif conversion == "key" %}{{ column }}
{%- elif conversion == "id" %}{{ id(column, type) }}
{%- elif conversion in FLAGS %}{{ flag(cleaned(column), conversion) }}
{%- elif conversion in MARKS %}{{ number(cleaned(column), conversion) }}
{%- elif conversion in ["day_first", "month_first"] %}{{ date(as_text, conversion == "day_first", date_format) }}
{%- elif type == "double" %}case when not isnan({{ column }}) then cast({{ column }} as double) end
{%- elif type == "decimal" %}cast({{ column }} as double)
{%- elif type == "boolean" %}cast({{ column }} as tinyint)
{%- elif type == "date" %}cast({{ column }} as date)
{%- else %}{{ column }}
{%- endif %}
{% endmacro %}

{% macro flag(value, family) %}
cast(case when {{ among("lower(" ~ value ~ ")", FLAGS[family][0]) }} then 1 when {{ among("lower(" ~ value ~ ")", FLAGS[family][1]) }} then 0 end as tinyint)
{%- endmacro %}

{% macro is_number(value, style) %}
{% set mark, thousands = MARKS[style] %}
{% set plain = "([0-9]+[" ~ mark ~ "]?[0-9]*|[" ~ mark ~ "][0-9]+)([eE][-+]?[0-9]+)?" %}
{% set grouped = "[1-9][0-9]{0,2}(" ~ thousands ~ "[0-9]{3})+([" ~ mark ~ "][0-9]*)?" %}
{{ matches(value, "[-+\u2212]?(" ~ plain ~ "|" ~ grouped ~ "|[Ii]nf|[Ii]nfinity)") }}
{%- endmacro %}

{# Of a value that `is_number`. `translate` drops the characters that have no replacement. #}
{% macro number(value, style) %}
{% set mark, thousands = MARKS[style] %}
try_cast(translate({{ value }}, {{ (mark ~ "\u2212" ~ thousands[1:-1]) | text }}, '.-') as double)
{%- endmacro %}

{# Anything that a reader would take for a date, with a year of two digits too. #}
{% macro is_dated(value) %}
{% set short = "[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{1,2}-?(?i:" ~ MONTHS | join("|") ~ ")-?[0-9]{2}" %}
{{ matches(value, "(" ~ (DATES | map("first") | list + [SLASHED, short]) | join("|") ~ ")" ~ CLOCK) }}
{%- endmacro %}

{# The day that text names, or NULL. The user's `format`, in strptime's notation, is tried first. #}
{% macro date(value, day_first, format) %}
{% set forms = DATES + [("([0-9]{4})([0-9]{2})([0-9]{2})", 1, 2, 3)] %}
{% set forms = forms if format else forms + [(SLASHED, 3, 2, 1) if day_first else (SLASHED, 3, 1, 2)] %}
case
{% if format %}
    when year({{ formatted(value, format) }}) >= 1000 then {{ formatted(value, format) }}
{% endif %}
    when {{ value }} like '____-__-__' then try_cast({{ value }} as date)
{% for pattern, year, month, day in forms %}
{% set group = "regexp_extract(" ~ value ~ ", " ~ ("^" ~ pattern) | text ~ ", " %}
    when {{ matches(value, pattern ~ CLOCK) }} then try_cast(concat(
        {{ group }}{{ year }}), '-',
{% if "A-Z" in pattern %}
        case lower({{ group }}{{ month }})) {% for name in MONTHS %}when '{{ name }}' then '{{ loop.index }}' {% endfor %}else '0' end,
{% else %}
        {{ group }}{{ month }}),
{% endif %}
        '-', {{ group }}{{ day }})
    ) as date)
{% endfor %}
end
{%- endmacro %}

{% macro formatted(value, format) %}
{% if dialect == "spark" %}
{% set java = namespace(pattern=format | replace("T", "'T'")) %}
{% for code, letters in {"Y": "yyyy", "y": "yy", "m": "M", "d": "d", "b": "MMM", "B": "MMMM", "H": "H", "I": "h", "M": "mm", "S": "ss", "p": "a"}.items() %}
{% set java.pattern = java.pattern | replace("%" ~ code, letters) %}
{% endfor %}
cast(try_to_timestamp({{ value }}, {{ java.pattern | replace("yyyyMd", "yyyyMMdd") | text }}) as date)
{%- else %}
cast(try_strptime({{ value }}, {{ format | text }}) as date)
{%- endif %}
{% endmacro %}

{# The item of a list of values that stands where `key` does in a list of keys, or NULL. #}
{% macro at_key(values, keys, key) %}
{% if dialect == "spark" %}get({{ values }}, cast(array_position({{ keys }}, {{ key }}) as integer) - 1)
{%- else %}{{ values }}[list_position({{ keys }}, {{ key }})]
{%- endif %}
{% endmacro %}
