-- One row per fold and pair of ranked codes, of which the later has a rank of `first` or more: the sum of u times
-- their values. Each of those codes has `width` cells. The first is for the code alone, and it is paired with itself too.
with ranked as (
    select {{ sql.is_small("ranks") }} person, fold, u, rank{{ ", value" if valued }}
    from {{ entries }} as entries
    join {{ ranks }} as ranks using (code)
),
later as (
    select person, fold, rank, (rank - {{ first }}) * {{ width }} as start, u{{ " * value" if valued }} as amount
    from ranked
    where rank >= {{ first }}
)
select fold, start as cell, sum(amount) as value
from later
group by fold, start
union all
select later.fold, start + earlier.rank + 1 as cell, sum(amount{{ " * earlier.value" if valued }}) as value
from (select person, rank{{ ", value" if valued }} from ranked) as earlier
join later on earlier.person = later.person and earlier.rank <= later.rank
group by 1, 2
