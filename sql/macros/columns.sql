{# The expressions that turn an extract's values into a model's columns. Fitting, the audit and prediction share them. #}

{# Ten significant digits, so that 0.3 ties with 0.1 + 0.2. #}
{% macro rounded_time(value) %}
{% set scale = "power(1e1, 9 - floor(log10(" ~ value ~ ")))" %}
case when {{ value }} > 1e-290 then round({{ value }} * {{ scale }}) / {{ scale }} else cast({{ value }} as double) end
{%- endmacro %}

{# A number after its training sample's imputation and winsorising. #}
{% macro value(column, rule) %}
{% set filled = "cast(" ~ column ~ " as double)" %}
{% set filled = filled if rule.fill is none else "coalesce(" ~ filled ~ ", " ~ rule.fill | double ~ ")" %}
{% if rule.low is none %}{{ filled }}{% else %}
case when {{ filled }} < {{ rule.low | double }} then {{ rule.low | double }} when {{ filled }} > {{ rule.high | double }} then {{ rule.high | double }} else {{ filled }} end
{%- endif %}
{% endmacro %}

{% macro complement(value) %}(1e0 - {{ value }}){% endmacro %}

{% macro is_missing(column) %}case when {{ column }} is null then 1e0 else 0e0 end{% endmacro %}

{% macro is_level(column, level) %}case when {{ column }} = {{ level | text }} then 1e0 else 0e0 end{% endmacro %}

{# A level that was pooled in training, or that training never saw. #}
{% macro is_other(column, levels) %}
case when {{ column }} in ({{ levels | map("text") | join(", ") }}) then 0e0 else 1e0 end
{%- endmacro %}

{# Whether a row belongs to a sample: a set of folds, or none for every row. Given `every` fold, it names the few left out. #}
{% macro in_sample(folds, every=none) %}
{% if folds is none or folds == every %}true
{%- elif every and every | length < 2 * folds | length %}({% for k in every.difference(folds) | sort %}fold <> {{ k }}{{ " and " if not loop.last }}{% endfor %})
{%- else %}({% for k in folds | sort %}fold = {{ k }}{{ " or " if not loop.last }}{% endfor %})
{%- endif %}
{% endmacro %}

{# A block's code: its variables' positions among their values, as the digits of one number. #}
{% macro code(digits, size) %}
cast({{ sql.position(digits) }} as {{ sql.code_type(size) }})
{%- endmacro %}

{# A cell's number, from some codes and their strides. #}
{% macro cell(strides, start=0) %}
{% set widened = [] %}
{% for code, stride in strides %}{% do widened.append(("cast(" ~ code ~ " as integer)", stride)) %}{% endfor %}
{{ sql.position(widened, start) }}
{%- endmacro %}

{% macro flag_digit(column, nullable) %}
{% if nullable %}coalesce(cast({{ column }} as smallint), 2){% else %}cast({{ column }} as smallint){% endif %}
{% endmacro %}

{# A formula's functions. A value outside a function's domain becomes NaN, which is refused, not missing. #}
{% macro operation(name, values) %}
{% set a, b = values[0], values[-1] %}
{% set invalid = "cast('NaN' as double)" %}
{% if name in ["+", "-", "*"] %}({{ a }} {{ name }} {{ b }})
{%- elif name == "/" %}(case when {{ b }} = 0 then {{ invalid }} else {{ a }} / {{ b }} end)
{%- elif name in ["=", "<>", "<", "<=", ">", ">="] %}cast(cast({{ a }} {{ name }} {{ b }} as integer) as double)
{%- elif name == "is" %}cast(cast(lower({{ a }}) = lower({{ b }}) as integer) as double)
{%- elif name == "power" %}power({{ a }}, {{ b }})
{%- elif name in ["abs", "exp"] %}{{ name }}({{ a }})
{%- elif name == "log" %}(case when {{ a }} <= 0 then {{ invalid }} else ln({{ a }}) end)
{%- elif name == "sqrt" %}(case when {{ a }} < 0 then {{ invalid }} else sqrt({{ a }}) end)
{%- elif name in ["pmin", "pmax", "ended"] %}(case when {{ values | join(" is not null and ") }} is not null then {{ "greatest" if name == "pmax" else "least" }}({{ values | join(", ") }}) end)
{%- elif name == "until" %}(case when {{ a }} = 1 and {{ rounded_time(values[1]) }} > {{ rounded_time(b) }} then 0e0 else {{ a }} end)
{%- elif name in ["and", "or"] %}cast(cast({{ values | join(" <> 0 " ~ name ~ " ") }} <> 0 as integer) as double)
{%- elif name == "not" %}cast(cast({{ a }} = 0 as integer) as double)
{%- elif name == "missing" %}{{ is_missing(a) }}
{%- elif name == "%" %}({{ a }} % nullif({{ b }}, 0))
{%- elif name == "year" %}cast(year({{ a }}) as double)
{%- elif name == "day" %}cast({{ sql.days_between("date '1970-01-01'", a) }} as double)
{%- elif name == "days" %}cast({{ sql.days_between(a, b) }} as double)
{%- endif %}
{% endmacro %}

{% macro starts_before(entry, end) %}coalesce({{ entry }} < {{ end }}, true){% endmacro %}

{% macro first_label(tests, labels, otherwise) %}
case {% for test, label in zip(tests, labels) %}when {{ test }} = 1 then {{ label }} {% endfor %}else {{ otherwise }} end
{%- endmacro %}

{# See extract/strata.py. #}
{% macro stratum_label(names, codes) %}
({% for name, code in zip(names, codes) %}{{ " || ', ' || " if not loop.first }}{{ name }} || '=' || replace({{ code }}, ',', ',,'){% endfor %})
{%- endmacro %}

{# A comparison would turn an operand's NaN into 0 or 1. This passes it on. #}
{% macro unless_undefined(comparison, operand) %}({{ comparison }} + 0e0 * {{ operand }}){% endmacro %}

{% macro cast_to(column, type) %}cast({{ column }} as {{ type }}){% endmacro %}

{% macro text_literal(value) %}{{ value | text }}{% endmacro %}

{# A number as a code: 7, 7.0 and 7.00 are all '7'. #}
{% macro number_label(column) %}
case when {{ column }} = floor({{ column }}) and abs({{ column }}) < 1e18 then cast(cast({{ column }} as bigint) as string) else cast({{ column }} as string) end
{%- endmacro %}

{# A random split of the patients, by their hashed ids, that is new for each block of the priority lasso. #}
{% macro part_of(position, parts) %}cast(tag as bigint) * {{ 48271 + 69621 * position }} % 2147483647 % {{ parts }}{% endmacro %}
