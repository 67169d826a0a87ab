-- One row per sample: the widest range that each of the columns x0, x1, ... has within a stratum of that sample's rows.
-- Only the first few strata are read.
with by_fold as (
    select
        stratum,
        fold
        {% for column in columns %}, min({{ column }}) as low{{ loop.index0 }}, max({{ column }}) as high{{ loop.index0 }} {% endfor +%}
    from {{ rows }}
    where stratum < {{ strata }}
    group by stratum, fold
),
by_stratum as (
    select
        members.sample_id
        {% for j in range(columns | length) %}, cast(max(high{{ j }}) as double) - cast(min(low{{ j }}) as double) as x{{ j }} {% endfor +%}
    from by_fold
    inner join {{ members }} as members on members.fold = by_fold.fold
    group by members.sample_id, by_fold.stratum
)
select
    sample_id
    {% for j in range(columns | length) %}, max(x{{ j }}) as x{{ j }} {% endfor +%}
from by_stratum
group by sample_id
