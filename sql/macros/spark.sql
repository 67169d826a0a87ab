{# What differs between engines, in Spark's spelling. macros/duckdb.sql describes each macro. #}

{% macro digest(text) %}cast(conv(substr(md5({{ text }}), 1, 15), 16, 10) as bigint){% endmacro %}

{# xxhash64 passes over a NULL, so whether each value is one is hashed too. #}
{% macro checksum(columns) %}
cast(sum(cast(xxhash64({% for column in columns %}{{ column }}, isnull({{ column }}){{ ", " if not loop.last }}{% endfor %}) as decimal(38, 0))) as string)
{%- endmacro %}

{% macro row_id() %}monotonically_increasing_id() + 1{% endmacro %}

{% macro quantile(value, share) %}percentile({{ value }}, {{ share }}){% endmacro %}

{% macro code_type(size) %}integer{% endmacro %}

{# In doubles, which are exact here. Spark's checks on integer arithmetic cost more than the rest of a scan. #}
{% macro position(strides, start=0) %}
cast({{ start }}e0{% for value, stride in strides %} + {{ value }} * {{ stride }}e0{% endfor %} as integer)
{%- endmacro %}

{% macro count_to(n, name) %}explode(sequence(0, {{ n }} - 1)) as {{ name }}{% endmacro %}

{% macro unpivot(columns) %}
inline(array(
{% for row in zip(*columns.values()) %}
    named_struct({% for name in columns %}'{{ name }}', {{ row[loop.index0] }}{{ ", " if not loop.last }}{% endfor %}){{ "," if not loop.last }}
{% endfor %}
)) as ({{ columns | join(", ") }})
{% endmacro %}

{# Groups of one cell share a scan, since `rows` may be unstored. #}
{% macro sums_by_cell(groupings, rows) %}
{% set sums, single, scans = caller() | trim, [], [] %}
{% for cells, condition, _ in groupings %}
{% do scans.append((cells, condition)) if cells | length > 1 else single.append("if(" ~ condition ~ ", " ~ cells[0] ~ ", -1)") %}
{% endfor %}
{% for cells, condition in scans + ([(single, "true")] if single else []) %}
select cell, {{ sums }}
from (select *, explode(array({{ cells | join(", ") }})) as cell from {{ rows }} where {{ condition }}) as by_cell
where cell >= 0
group by cell
{{ "union all" if not loop.last }}
{% endfor %}
{% endmacro %}

{% macro days_between(start, end) %}datediff({{ end }}, {{ start }}){% endmacro %}

{# Every join costs here, so a block's values are a constant array. It is written as text, which parses quickly. #}
{% macro join_by_code(rows, tables) %}{% endmacro %}

{# A long one is a subquery, whose result reaches the executors as bytes, and not as an object for each number. #}
{% macro at_code(code, i, values) %}
{% set array = "cast(split('" ~ values.tolist() | join(",") ~ "', ',') as array<double>)" %}
{{ "(select " ~ array ~ " as listed from values (0))" if values | length > 4096 else array }}[{{ code }}]
{%- endmacro %}

{% macro as_list(columns, name) %}{% endmacro %}

{% macro inner_product(columns, name, slopes) %}{{ zip(columns, slopes | map("double")) | map("join", " * ") | total }}{% endmacro %}

{% macro collect(column) %}collect_list({{ column }}){% endmacro %}

{% macro list_product(a, b) %}aggregate(zip_with({{ a }}, {{ b }}, (x, y) -> x * y), 0e0, (sum, term) -> sum + term){% endmacro %}

{% macro shift_right(value, bits) %}shiftright({{ value }}, {{ bits }}){% endmacro %}

{% macro from_in_order(rows, order, window, partition=[]) %}
from {{ rows }} window {{ window }} as ({{ "partition by " ~ partition | join(", ") if partition }} order by {{ order }} rows between unbounded preceding and current row)
{% endmacro %}

{% macro running_sums(rows, sums, order, partition=[], strata=0) %}
select *{% for name, value in sums.items() %}, sum({{ value }}) over so_far as {{ name }}{% endfor +%}
{{ from_in_order(rows, order, "so_far", partition + ["stratum"] * (strata > 0)) }}
{% endmacro %}

{% macro clustered_by(column) %}sort by {{ column }}{% endmacro %}

{% macro is_small(relation) %}/*+ broadcast({{ relation }}) */{% endmacro %}
