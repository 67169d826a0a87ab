{% from "macros/outline.sql" import outline %}
-- One row per factor that has a value: how its rows stand to the model's levels.
-- `named` has the levels that the model tells apart, and `spellings` has them in each Unicode form.
-- `seen` has a digest of every level of the training cohort.
with by_level as (
    select factor, level, count(*) as n
    from (select {{ sql.unpivot({"factor": places, "level": columns}) }} from {{ rows }}) as cells
    where level is not null
    group by factor, level
),
outlines as (
    select distinct factor, {{ outline("level") }} as outline
    from {{ spellings }}
),
-- Where the model has both 250.1 and 250.10, such a difference makes another code.
exact as (
    select factor, count(distinct {{ outline("level") }}) < count(distinct level) as spelling_matters
    from {{ named }}
    group by factor
),
judged as (
    select
        by_level.factor,
        n,
        by_level.level <> {{ missing_level | text }} as is_known,
        named.level is not null as is_named,
        named.level is not null or seen.digest is not null as was_seen,
        outlines.outline is not null and not spelling_matters as resembles
    from by_level
    left join {{ named }} as named on named.factor = by_level.factor and named.level = by_level.level
    left join {{ seen }} as seen on seen.factor = by_level.factor and seen.digest = {{ sql.digest("by_level.level") }}
    left join outlines on outlines.factor = by_level.factor and outlines.outline = {{ outline("by_level.level") }}
    left join exact on exact.factor = by_level.factor
)
select
    factor,
    count(case when is_known then 1 end) as different,
    cast(sum(case when is_known then n else 0 end) as bigint) as known,
    cast(sum(case when is_known and was_seen then n else 0 end) as bigint) as matched,
    cast(sum(case when not is_named then n else 0 end) as bigint) as unnamed,
    cast(sum(case when not was_seen then n else 0 end) as bigint) as unseen,
    cast(sum(case when not was_seen and resembles then n else 0 end) as bigint) as misspelt
from judged
group by factor
