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

{# Every scan costs here, so the keys share one. #}
{% macro sum_by_each(keys, value, rows, many) %}
select cell, sum({{ value }}) as value
from (select {{ value }}, explode(array({{ keys | join(", ") }})) as cell from {{ rows }}) as keyed
group by cell
{% endmacro %}

{% macro days_between(start, end) %}datediff({{ end }}, {{ start }}){% endmacro %}

{# All coefficients come in one broadcast row. With literals, Spark would compile each pass afresh. #}
{% macro join_coefficients(rows, codes, tables) %}
{% for table in tables %}cross join {{ table }}{% endfor %}
{% endmacro %}

{% macro at_code(code, i) %}{{ code }}_{{ i }}[{{ code }}]{% endmacro %}

{% macro slope_terms(terms, model, m, numerics, dense) %}
{% for expression in model.slopes %}{% do terms.append("x" ~ numerics[expression] ~ " * s" ~ m ~ "_" ~ numerics[expression]) %}{% endfor %}
{% do terms.append("constant_" ~ m) %}
{% endmacro %}

{% macro slope_columns(numerics, dense) %}{% endmacro %}

{% macro sums_by_code(starts, sums, rows) %}
select cell, {{ sums | join(", ") }}
from (select *, explode(array({% for code, start in starts.items() %}{{ start }} + {{ code }}{{ ", " if not loop.last }}{% endfor %})) as cell from {{ rows }}) as keyed
group by cell
{% endmacro %}

{% macro shift_right(value, bits) %}shiftright({{ value }}, {{ bits }}){% endmacro %}

{% macro from_in_order(rows, order, window) %}
from {{ rows }} window {{ window }} as (order by {{ order }} rows between unbounded preceding and current row)
{% endmacro %}
