-- One row per column in which a few patients stand apart from all the others, by their distance from the median.
-- They are at most {{ most }} patients, or else they share one value.
-- A skewed column has gaps of its own. So unless the value is a run of nines, the gap must be one that a tail which
-- decays as a power, at Hill's estimate from the distances below the gap, would have only once in {{ odds }} columns.
-- square, variance: the mean squared distance of those patients' rows, and of all other rows.
with distances as (
    select v.position, v.tag, v.value, abs(v.value - c.centre) as distance, c.centre, c.known, c.step
    from {{ values }} as v
    join {{ centres }} as c on v.position = c.position
    where abs(v.value - c.centre) > c.tail_from
),
numbered as (
    select
        position, value, distance, centre, known, step,
        count(*) as n_rows,
        row_number() over (partition by position order by distance desc) as patients
    from distances
    group by position, tag, value, distance, centre, known, step
),
tails as (
    select
        *,
        sum(n_rows) over farther as rows_beyond,
        sum(n_rows * distance * distance) over farther as squares_beyond,
        max(distance) over farther as farthest,
        count(*) over below as tail_length,
        max(distance) over below as next_distance,
        min(distance) over below as tail_end,
        sum(ln(distance)) over below as tail_logs
    from numbered
    where patients <= {{ most }} + {{ tail }} + {{ code_share | double }} * known
    window
        farther as (partition by position order by patients rows between unbounded preceding and current row),
        below as (partition by position order by patients rows between 1 following and {{ tail }} following)
),
gaps as (
    select *, row_number() over (partition by position order by patients desc) as from_inside
    from tails
    where tail_length >= 5
        and (patients <= {{ most }} or (distance = farthest and rows_beyond <= {{ code_share | double }} * known))
        and case
            when abs(value) in (99, 999, 9999, 99999, 999999, 9999999, 99999999) then distance >= 2 * next_distance
            else distance >= {{ ratio }} * (next_distance + step)
                and ln(distance / next_distance)
                >= (tail_logs - tail_length * ln(tail_end)) * (power({{ odds }}, 1e0 / greatest(tail_length - 1, 1)) - 1)
        end
)
select
    g.position,
    g.centre,
    g.known,
    g.step,
    g.tail_end * (1 - 1e-9) as tail_from,
    g.patients,
    cast(g.rows_beyond as bigint) as n_rows,
    g.squares_beyond / g.rows_beyond as square,
    sum(d.distance * d.distance) / greatest(g.known - g.rows_beyond, 1) as variance
from distances as d
join gaps as g on d.position = g.position
where g.from_inside = 1 and d.distance < g.distance
group by g.position, g.centre, g.known, g.step, g.tail_end, g.patients, g.rows_beyond, g.squares_beyond
