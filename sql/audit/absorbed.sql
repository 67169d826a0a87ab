-- For each of a sample's columns in question: in how many strata it varies.
with by_stratum as (
    select
        stratum
        {% for x in columns %}
        , max({{ x }}) > min({{ x }}) as varies{{ loop.index0 }}
        {% endfor %}
    from {{ design }}
    where fold <> {{ fold }}
    group by stratum
)
select {{ item }} as item, j, 'varying_strata' as quantity, cast(count(case when varies then 1 end) as double) as value
from (
    select {{ sql.unpivot({"j": range(columns | length) | list, "varies": numbered("varies", columns)}) }} from by_stratum
) as listed
group by j
