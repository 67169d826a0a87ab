{# What differs between engines, in DuckDB's spelling. macros/spark.sql has the same macros. #}

{# The first 60 bits of an MD5, as a number. #}
{% macro digest(text) %}cast('0x' || substr(md5({{ text }}), 1, 15) as bigint){% endmacro %}

{# A checksum of rows that ignores their order. It is stable within one engine version only. #}
{% macro checksum(columns) %}cast(sum(hash({{ columns | join(", ") }})) as string){% endmacro %}

{% macro row_id() %}row_number() over (){% endmacro %}

{% macro quantile(value, share) %}quantile_cont({{ value }}, {{ share }}){% endmacro %}

{% macro code_type(size) %}{{ "utinyint" if size <= 256 else "integer" }}{% endmacro %}

{# A position in an array: `start`, plus each whole number times its stride. #}
{% macro position(strides, start=0) %}
({{ start ~ " + " if start }}{% for value, stride in strides %}{{ value }}{{ " * " ~ stride if stride != 1 }}{{ " + " if not loop.last }}{% endfor %})
{%- endmacro %}

{# The integers 0 to n - 1, a row each. #}
{% macro count_to(n, name) %}unnest(range({{ n }})) as {{ name }}{% endmacro %}

{# Columns to rows: `columns` maps each new name to the expressions that it takes in turn. #}
{% macro unpivot(columns) %}
{% for name, values in columns.items() %}unnest([{{ values | join(", ") }}]) as {{ name }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}

{#
The caller's sums, grouped in turn by each of many cell numbers: see Grouping in risk/cells.py. With keys, one
grouping at a time lives in an array, which is quickest.
#}
{% macro sums_by_cell(groupings, rows) %}
{% set sums = caller() | trim %}
{% for cells, condition, keys in groupings %}
{{ "union all" if not loop.first }}
{% for cell, key in zip(cells, keys) %}
select {{ cell }} as cell, {{ sums }} from {{ rows }} where {{ condition }} group by {{ key }}{{ " union all" if not loop.last }}
{% else %}
select cell, {{ sums }} from (select *, {{ unpivot({"cell": cells}) }} from {{ rows }} where {{ condition }}) group by cell
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro days_between(start, end) %}date_diff('day', {{ start }}, {{ end }}){% endmacro %}

{# A block's i-th column of values, at each row's code: from a small table that is joined on the code. #}
{% macro join_by_code(rows, tables) %}
{% for code, table in tables.items() %}
join {{ table }} as by_{{ code }} on by_{{ code }}.code = {{ rows }}.{{ code }}
{% endfor %}
{% endmacro %}

{% macro at_code(code, i, values) %}by_{{ code }}.{{ code }}_{{ i }}{% endmacro %}

{% macro shift_right(value, bits) %}({{ value }} >> {{ bits }}){% endmacro %}

{# Columns as one list, and their inner product with some slopes. For many models, that stays in the processor's cache. #}
{% macro as_list(columns, name) %}, list_value(cast({{ columns | join(" as double), cast(") }} as double)) as {{ name }}{% endmacro %}

{% macro inner_product(columns, name, slopes) %}list_inner_product({{ name }}, cast('[{{ slopes | map("double") | join(", ") }}]' as double[])){% endmacro %}

{# A column's values as one list, and the inner product of two lists. #}
{% macro collect(column) %}list({{ column }}){% endmacro %}

{% macro list_product(a, b) %}list_inner_product({{ a }}, {{ b }}){% endmacro %}

{# `rows`, with a window over each row and those before it. Over sorted rows it streams, several times faster. #}
{% macro from_in_order(rows, order, window, partition=[]) %}
{% if partition %}
from {{ rows }} window {{ window }} as (partition by {{ partition | join(", ") }} order by {{ order }} rows between unbounded preceding and current row)
{% else %}
from (from {{ rows }} order by {{ order }}) window {{ window }} as (rows between unbounded preceding and current row)
{% endif %}
{% endmacro %}

{#
`rows` with the running sums that `sums` names, starting afresh in each part and in each of so many `strata`.
A window with partitions costs six times one that streams. So the strata stream one after another, and two rows
between them add 1e300 and take it away. That leaves exactly 0: no digit of one stratum's sum reaches the next.
#}
{% macro running_sums(rows, sums, order, partition=[], strata=0) %}
{% if strata and not partition %}
select * exclude (wipe)
from (
    select *{% for name, value in sums.items() %}, sum(coalesce(wipe, {{ value }})) over so_far as {{ name }}{% endfor +%}
    from (
        from {{ rows }}
        union all by name
        select cast(range as integer) as stratum, unnest([1e300, -1e300]) as wipe from range({{ strata }})
        order by stratum, wipe desc nulls last, {{ order }}
    )
    window so_far as (rows between unbounded preceding and current row)
)
where wipe is null
{% else %}
select *{% for name, value in sums.items() %}, sum({{ value }}) over so_far as {{ name }}{% endfor +%}
{{ from_in_order(rows, order, "so_far", partition + ["stratum"] * (strata > 0)) }}
{% endif %}
{% endmacro %}

{% macro clustered_by(column) %}order by {{ column }}{% endmacro %}

{# Follows `select`, to say that a joined relation is small. #}
{% macro is_small(relation) %}{% endmacro %}
