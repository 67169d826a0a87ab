-- One row per fold and pair of ranked codes, of which the later has a rank of `first` or more: the sum of u times
-- their values. A code is paired with itself too, and with the rank -1, which stands for a column of ones.
with ranked as (
    select {{ sql.is_small("ranks") }} person, fold, u, rank{{ ", value" if valued }}
    from {{ entries }} as entries
    join {{ ranks }} as ranks using (code)
),
partners as (
    select person, rank{{ ", value" if valued }} from ranked
    union all
    select distinct person, -1 as rank{{ ", 1e0 as value" if valued }} from ranked
)
select
    later.fold,
    (later.rank - {{ first }}) * {{ width }} + earlier.rank + 1 as cell,
    sum(later.u{{ " * later.value * earlier.value" if valued }}) as value
from partners as earlier
join (select * from ranked where rank >= {{ first }}) as later on earlier.person = later.person and earlier.rank <= later.rank
group by 1, 2
