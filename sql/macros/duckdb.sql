{# What differs between engines, in DuckDB's spelling. macros/spark.sql has the same macros. #}

{# The first 60 bits of an MD5, as a number. #}
{% macro digest(text) %}cast('0x' || substr(md5({{ text }}), 1, 15) as bigint){% endmacro %}

{# A checksum of rows that ignores their order. It is stable within one engine version only. #}
{% macro checksum(columns) %}cast(sum(hash({{ columns | join(", ") }})) as string){% endmacro %}

{% macro row_id() %}row_number() over (){% endmacro %}

{% macro quantile(value, share) %}quantile_cont({{ value }}, {{ share }}){% endmacro %}

{% macro code_type(size) %}{{ "utinyint" if size <= 256 else "integer" }}{% endmacro %}

{# The integers 0 to n - 1, a row each. #}
{% macro count_to(n, name) %}unnest(range({{ n }})) as {{ name }}{% endmacro %}

{# Columns to rows: `columns` maps each new name to the expressions that it takes in turn. #}
{% macro unpivot(columns) %}
{% for name, values in columns.items() %}unnest([{{ values | join(", ") }}]) as {{ name }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}

{# One sum grouped by each key in turn. Over `many` rows, one grouping at a time stays in the processor's cache. #}
{% macro sum_by_each(keys, value, rows, many) %}
{% for key in keys if many %}
select {{ key }} as cell, sum({{ value }}) as value from {{ rows }} group by 1{{ " union all" if not loop.last }}
{% else %}
select cell, sum({{ value }}) as value from (select {{ value }}, {{ unpivot({"cell": keys}) }} from {{ rows }}) group by cell
{% endfor %}
{% endmacro %}

{% macro days_between(start, end) %}date_diff('day', {{ start }}, {{ end }}){% endmacro %}

{# Coefficients: a small table joined on each block's code. #}
{% macro join_coefficients(rows, codes, tables) %}
{% for code, table in zip(codes, tables) %}
join {{ table }} as by_{{ code }} on by_{{ code }}.code = {{ rows }}.{{ code }}
{% endfor %}
{% endmacro %}

{% macro at_code(code, i) %}by_{{ code }}.{{ code }}_{{ i }}{% endmacro %}



{# Sums by each code column in turn. `starts` gives each column's first cell. #}
{% macro sums_by_code(starts, sums, rows) %}
{% for code, start in starts.items() %}
select {{ start }} + cast({{ code }} as integer) as cell, {{ sums | join(", ") }} from {{ rows }} group by {{ code }}{{ " union all" if not loop.last }}
{% endfor %}
{% endmacro %}

{% macro shift_right(value, bits) %}({{ value }} >> {{ bits }}){% endmacro %}

{#
The terms of a model's sum of slopes times numeric columns x0, x1, ... When several models use most of many
columns, an inner product with one list of them is quicker to plan, and stays in the processor's cache.
#}
{% macro slope_terms(terms, model, m, numerics, dense) %}
{% if dense %}
{% set slopes = [] %}
{% for expression in dense %}
{% do slopes.append(model.slopes.get(expression, 0.0) | double) %}
{% endfor %}
{% do terms.append("list_inner_product(xs, cast('[" ~ slopes | join(", ") ~ "]' as double[]))") %}
{% else %}
{% for expression, slope in model.slopes.items() %}{% do terms.append("x" ~ numerics[expression] ~ " * " ~ slope | double) %}{% endfor %}
{% endif %}
{% if model.constant %}{% do terms.append(model.constant | double) %}{% endif %}
{% endmacro %}

{% macro slope_columns(numerics, dense) %}
{% if dense %}, list_value({% for expression in dense %}x{{ numerics[expression] }}{{ ", " if not loop.last }}{% endfor %}) as xs{% endif %}
{% endmacro %}

{# `rows`, with a window over each row and those before it. Over sorted rows it streams, several times faster. #}
{% macro from_in_order(rows, order, window) %}
from (from {{ rows }} order by {{ order }}) window {{ window }} as (rows between unbounded preceding and current row)
{% endmacro %}
