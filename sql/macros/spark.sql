{# What differs between engines, in Spark's spelling. macros/duckdb.sql describes each macro. #}

{% macro digest(text) %}cast(conv(substr(md5({{ text }}), 1, 15), 16, 10) as bigint){% endmacro %}

{# xxhash64 passes over a NULL, so whether each value is one is hashed too. #}
{% macro checksum(columns) %}
cast(sum(cast(xxhash64({% for column in columns %}{{ column }}, isnull({{ column }}){{ ", " if not loop.last }}{% endfor %}) as decimal(38, 0))) as string)
{%- endmacro %}

{% macro row_id() %}monotonically_increasing_id() + 1{% endmacro %}

{% macro quantile(value, share) %}percentile({{ value }}, {{ share }}){% endmacro %}

{% macro code_type(size) %}integer{% endmacro %}

{% macro count_to(n, name) %}explode(sequence(0, {{ n }} - 1)) as {{ name }}{% endmacro %}

{% macro unpivot(columns) %}
inline(array(
{% for row in zip(*columns.values()) %}
    named_struct({% for name in columns %}'{{ name }}', {{ row[loop.index0] }}{{ ", " if not loop.last }}{% endfor %}){{ "," if not loop.last }}
{% endfor %}
)) as ({{ columns | join(", ") }})
{% endmacro %}

{# Every scan costs here, so all the cells share one. #}
{% macro sums_by_cell(groups, sums, rows) %}
{% set listed = [] %}
{% for cells, condition, _ in groups %}
{% for cell in cells %}{% do listed.append("if(" ~ condition ~ ", " ~ cell ~ ", -1)") %}{% endfor %}
{% endfor %}
select cell, {{ sums | join(", ") }}
from (select *, explode(array({{ listed | join(", ") }})) as cell from {{ rows }}) as by_cell
where cell >= 0
group by cell
{% endmacro %}

{% macro days_between(start, end) %}datediff({{ end }}, {{ start }}){% endmacro %}

{# Every join costs here, so a block's values are a constant array. It is written as text, which parses quickly. #}
{% macro join_by_code(rows, codes, tables) %}{% endmacro %}

{% macro at_code(code, i, values) %}cast(split('{{ values.tolist() | join(",") }}', ',') as array<double>)[{{ code }}]{% endmacro %}

{% macro as_list(columns, name) %}{% endmacro %}

{% macro inner_product(columns, name, slopes) %}{{ zip(columns, slopes | map("double")) | map("join", " * ") | total }}{% endmacro %}

{% macro shift_right(value, bits) %}shiftright({{ value }}, {{ bits }}){% endmacro %}

{% macro from_in_order(rows, order, window) %}
from {{ rows }} window {{ window }} as (order by {{ order }} rows between unbounded preceding and current row)
{% endmacro %}

{% macro clustered_by(column) %}sort by {{ column }}{% endmacro %}
