{# The audit's own macros. `figure` and `level` write a number or a level of the run, or a question mark on the page. #}

{% import "macros/text.sql" as words %}

{# The column of a restricted cubic spline that starts at knot t. It is straight beyond the last two knots, u and v. #}
{% macro spline(x, t, first, u, v) %}
{% set t, first, u, v = figure(t), figure(first), figure(u), figure(v) %}
{% set cube = "power(greatest(" ~ x ~ " - %s, 0e0), 3)" %}
(({{ cube % t }} - {{ cube % u }} * ({{ v }} - {{ t }}) / ({{ v }} - {{ u }}) + {{ cube % v }} * ({{ u }} - {{ t }}) / ({{ v }} - {{ u }})) / power({{ v }} - {{ first }}, 2))
{%- endmacro %}

{# One variable's part in a model column, under a training sample's rules. #}
{% macro part(p) %}
{% set filled = ("cast(%s as double)" if p.fill is none else "coalesce(cast(%s as double), " ~ figure(p.fill) ~ ")") % p.source %}
{% set held = filled if p.low is none else "least(greatest(" ~ filled ~ ", " ~ figure(p.low) ~ "), " ~ figure(p.high) ~ ")" %}
{% if p.kind == "value" %}{{ held }}
{%- elif p.kind == "spline" %}{{ spline(held, p.knots[p.basis - 1], p.knots[0], p.knots[-2], p.knots[-1]) }}
{%- elif p.kind == "complement" %}(1 - {{ held }})
{%- elif p.kind == "missing" %}cast({{ p.source }} is null as double)
{%- elif p.kind == "codes" %}coalesce({{ p.source }}, 0e0)
{%- elif p.kind == "encoding" %}coalesce({{ p.alias }}.encoded, 0e0)
{%- elif not p.levels %}1e0
{%- else %}cast({{ p.source }} {{ "in" if p.kind == "level" else "not in" }} ({% for name in p.levels %}{{ level(name) }}{{ ", " if not loop.last }}{% endfor %}) as double)
{%- endif %}
{% endmacro %}

{% macro product(parts) %}{% for p in parts %}{{ " * " if not loop.first }}{{ part(p) }}{% endfor %}{% endmacro %}

{# The sum of coefficient × (column − mean). #}
{% macro centred_sum(terms) %}
{% set written = [] %}
{% for parts, mean, coefficient in terms %}
{% do written.append(figure(coefficient) ~ " * (" ~ product(parts) ~ " - " ~ figure(mean) ~ ")") %}
{% endfor %}
{{ written | total }}
{%- endmacro %}

{# x0 * b0 + x1 * b1 + ... Where there are many models, the same from a list, which is quicker in DuckDB. #}
{% macro linear(beta, listed) %}
{% if listed and not masked and dialect != "spark" %}list_inner_product(xs, cast('{{ beta }}' as double[]))
{%- else %}
{% set written = [] %}
{% for b in beta %}{% if b %}{% do written.append("x" ~ loop.index0 ~ " * " ~ figure(b)) %}{% endif %}{% endfor %}
{{ written | total }}
{%- endif %}
{% endmacro %}

{# A linear predictor is held within ±300, which matters only for absurd values. #}
{% macro bounded(eta) %}least(greatest({{ eta }}, -300e0), 300e0){% endmacro %}

{# Each encoded factor's values: those of the model that the row's fold takes. #}
{% macro join_encodings(parts, encodings) %}
{% for p in parts %}
left join {{ encodings }} as {{ p.alias }} on {{ p.alias }}.level = {{ p.source }}
    and {{ p.alias }}.model = case fold{% for model in p.models %} when {{ loop.index }} then {{ model }}{% endfor %} end
{% endfor %}
{% endmacro %}

{# The tables that hold the codes' parts of some linear predictors. #}
{% macro join_code_parts(tables) %}{% for table in tables %} left join {{ table }} using (patient){% endfor %}{% endmacro %}

{# Which part of a block's random split a patient is in. #}
{% macro split(position, parts) %}cast(tag as bigint) * {{ 48271 + 69621 * position }} % 2147483647 % {{ parts }}{% endmacro %}

{# Equal for equal values. xxhash64 passes over a NULL, which hash does not. #}
{% macro fingerprint(columns) %}
{% if dialect == "spark" %}xxhash64(0{% for column in columns %}, {{ column }}, isnull({{ column }}){% endfor %})
{%- else %}hash(0{% for column in columns %}, {{ column }}{% endfor %})
{%- endif %}
{% endmacro %}

{# Of a key and its value. It is hashed twice, or an exclusive or of many could not tell which value is whose. #}
{% macro entry_print(key, valued) %}{{ fingerprint([fingerprint([key, "value"]) | trim] if valued else [key]) | trim }}{% endmacro %}

{# In audit.sql, a column of any type as text, and as a number. #}
{% macro as_text(name) %}
case
        when typeof({{ name }}) in ('DOUBLE', 'FLOAT') then nullif(regexp_replace(cast({{ name }} as string), '[.]0$', ''), 'nan')
        else {{ words.cleaned(name, truths=true) | trim }}
    end
{%- endmacro %}

{% macro as_number(name) %}coalesce(try_cast({{ name }} as double), cast(try_cast({{ name }} as boolean) as double)){% endmacro %}

{#
`rows` with a column `running`: the sum of `value` up to and including each row, in the given order. Spark would sort
a window's rows on one executor, so there each sees one `bucket`, which rises with the order, and adds the earlier ones.
If the parts are `closed`, each one's values add up to 0, so DuckDB can stream through them all, which is quicker.
#}
{% macro running(rows, value, order, bucket, partition=[], closed=false) %}
{% set by = "partition by " ~ partition | join(", ") ~ " " if partition else "" %}
{% if dialect == "spark" %}
{% set keys, bucketed = (partition + ["bucket"]) | join(", "), "(select *, " ~ bucket ~ " as bucket from " ~ rows ~ ")" %}
select *, earlier + sum({{ value }}) over (partition by {{ keys }} order by {{ order }} rows unbounded preceding) as running
from {{ bucketed }} as bucketed
join (
    select {{ keys }}, sum(sum({{ value }})) over ({{ by }}order by bucket rows unbounded preceding) - sum({{ value }}) as earlier
    from {{ bucketed }} as bucketed
    group by {{ keys }}
) as buckets using ({{ keys }})
{% elif closed %}
select *, sum({{ value }}) over (rows unbounded preceding) as running from (from {{ rows }} order by {{ (partition + [order]) | join(", ") }})
{% else %}
select *, sum({{ value }}) over ({{ by }}order by {{ order }} rows unbounded preceding) as running from {{ rows }}
{%- endif %}
{% endmacro %}

{# `rows` with a column `below`: how many rows of its `part` have a lower `value`. `bucket` is as for `running`. #}
{% macro with_below(rows, value, bucket, part) %}
{% if dialect == "spark" %}
{% set keys = part ~ ", " ~ value %}
{% set counted = running("(select %s, count(*) as n_rows from %s group by %s)" % (keys, rows, keys), "n_rows", value, bucket, [part]) %}
select * from {{ rows }} join (select {{ keys }}, running - n_rows as below from ({{ counted }}) as counted) as places using ({{ keys }})
{% else %}
select *, rank() over (partition by {{ part }} order by {{ value }}) - 1 as below from {{ rows }}
{%- endif %}
{% endmacro %}

{# Named columns as rows of (quantity, value). #}
{% macro quantities(names) %}{{ sql.unpivot({"quantity": names | map("text") | list, "value": names}) | trim }}{% endmacro %}
