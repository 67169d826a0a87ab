-- One row per value of the keys `by`: the total weight of the comparable pairs.
-- A pair weighs its event's own weight times the later row's weight. An entry's negative weight takes its patient out
-- of the pairs of earlier events. Rounding may leave a trace of such weights, so rows are counted too.
with by_key as (
    select {{ within | commas }}time_key, sum(own) as own, sum(weight) as later, sum(sign(weight)) as n_rows
    from {{ rows }}
    group by {{ within | commas }}time_key
),
paired as (
    select *, sum(later) over outlasting as later_weight, sum(n_rows) over outlasting as later_rows
    from by_key
    window outlasting as (
        {{ "partition by " ~ within | join(", ") if within }} order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select {{ by | commas }}sum(own * later_weight) as comparable
from paired
where later_rows > 0
{{ "group by " ~ by | join(", ") if by }}
