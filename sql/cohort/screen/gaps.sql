-- One row per column in which a few patients stand apart from all the others, by their distance from the median.
-- They are at most {{ most }} patients, or else they share one value.
-- A skewed column has gaps of its own. So unless the value is a run of nines, the gap must be one that a tail which
-- decays as a power, at Hill's estimate from the distances below the gap, would have only once in {{ odds }} columns.
with distances as (
    select
        v.position,
        v.tag,
        abs(v.value - c.centre) as distance,
        count(*) as n_rows,
        max(case when abs(v.value) in (99, 999, 9999, 99999, 999999, 9999999, 99999999) then 1 else 0 end) as nines,
        max(c.centre) as centre,
        max(c.known) as known,
        max(c.step) as step
    from {{ values }} as v
    join {{ centres }} as c on v.position = c.position
    where abs(v.value - c.centre) > c.tail_from
    group by v.position, v.tag, abs(v.value - c.centre)
),
ranked as (
    select
        *,
        count(*) over farther as patients,
        sum(n_rows) over farther as rows_beyond,
        sum(n_rows * distance * distance) over farther as squares_beyond,
        max(distance) over farther as farthest,
        count(*) over tail as tail_length,
        max(distance) over tail as next_distance,
        min(distance) over tail as tail_end,
        sum(ln(distance)) over tail as tail_logs,
        sum(n_rows * distance * distance) over nearer as squares_within
    from distances
    window
        farther as (partition by position order by distance desc, tag desc rows between unbounded preceding and current row),
        tail as (partition by position order by distance desc, tag desc rows between 1 following and {{ tail }} following),
        nearer as (partition by position order by distance, tag rows between unbounded preceding and 1 preceding)
),
gaps as (
    select *, row_number() over (partition by position order by patients desc) as from_inside
    from ranked
    where tail_length >= 5
        and (patients <= {{ most }} or (distance = farthest and rows_beyond <= {{ code_share | double }} * known))
        and distance >= {{ ratio }} * (next_distance + step)
        and (nines = 1 or ln(distance / next_distance) >= (tail_logs - tail_length * ln(tail_end)) * (power({{ odds }}, 1e0 / (tail_length - 1)) - 1))
)
select
    position,
    centre,
    known,
    step,
    tail_end * (1 - 1e-9) as tail_from,
    patients,
    cast(rows_beyond as bigint) as n_rows,
    squares_beyond / rows_beyond as square,
    squares_within / (known - rows_beyond) as variance
from gaps
where from_inside = 1
