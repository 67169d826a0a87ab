-- One row per fold and code that at least `fewest` patients of all folds have. A sample adds up its own folds.
-- mark, other_mark, marked_value: codes that agree in these and in their patients' number are copies.
with by_fold as (
    select
        code,
        fold,
        count(*) as patients,
        cast(sum(events) as bigint) as events,
        cast(sum(mark) as bigint) as mark,
        cast(sum(other_mark) as bigint) as other_mark
        {% if valued %}
        , sum(weight) as weight
        , sum(weight * value) as total
        , sum(weight * value * value) as squares
        , sum(event_weight * value) as event_total
        , sum(mark * value) as marked_value
        , max(abs(value)) as largest
        {% elif weighted %}
        , sum(weight) as total
        , sum(event_weight) as event_total
        {% endif %}
    from {{ entries }} as entries
    join {{ holders }} as holders using (person)
    group by code, fold
)
select *
from (select *, sum(patients) over (partition by code) as in_all from by_fold) as counted
where in_all >= {{ fewest | double }}
