{% set w = "weight * " if weighted else "" %}
{% set names = ["total", "squares", "low", "high", "ones"] %}
-- One row per fold and numeric column j: the sums that a sample's mean and standard deviation come from,
-- its range, and the events among the rows where a flag is 1 or an encoding is not 0.
with by_fold as (
    select
        fold,
        cast(count(*) as double) as n_rows,
        cast({{ "sum(weight)" if weighted else "count(*)" }} as double) as weight,
        cast(sum(event) as double) as events
        {% for column in columns %}
        {% set j = loop.index0 %}
        , sum({{ w }}x{{ j }}) as total{{ j }}
        {% if column.binary %}
        , sum(event * x{{ j }}) as ones{{ j }}
        {% else %}
        , sum({{ w }}x{{ j }} * x{{ j }}) as squares{{ j }}, min(x{{ j }}) as low{{ j }}, max(x{{ j }}) as high{{ j }}
        {% if column.encoded %}
        , sum(case when x{{ j }} <> 0 then event else 0e0 end) as ones{{ j }}
        {% else %}
        , {{ "sum(event * floor(x" ~ j ~ "))" if column.flag else "0e0" }} as ones{{ j }}
        {% endif %}
        {% endif %}
        {% endfor %}
    from (
        select fold, cast(event as double) as event {{ ", weight" if weighted }}
            {% for column in columns %}, cast({{ column.sql }} as double) as x{{ loop.index0 }}{% endfor %}

        from {{ rows }}
        {{ "where weight > 0" if weighted }}
    ) as valued
    group by fold
)
{% set out = {"j": range(columns | length), "total": [], "squares": [], "low": [], "high": [], "ones": []} %}
{% for column in columns %}
{% set j = loop.index0 %}
{% for name, if_binary in zip(names, ["total" ~ j, "total" ~ j, "0e0", "1e0", "ones" ~ j]) %}
{% do out[name].append(if_binary if column.binary else name ~ j) %}
{% endfor %}
{% endfor %}
select fold, n_rows, weight, events, {{ sql.unpivot(out) }}
from by_fold
