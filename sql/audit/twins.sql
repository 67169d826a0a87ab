-- How many more sets of twins lie across folds than chance could give.
-- A patient's `chance` is the twins to expect: the other patients who are alike in some respects, times the share
-- of patients who are alike in the rest. Only patients for whom it is under a half count, as sets or as chances.
-- Each `like_` column counts the other patients who are alike in the columns that it is joined on.
with counted as (
    select *
    from {{ suspects }}
    {% for name, keys in likenesses.items() %}
    join (select {{ keys }}, count(*) - 1e0 as like_{{ name }} from {{ suspects }} group by {{ keys }}) as by_{{ name }} using ({{ keys }})
    {% endfor %}
    cross join (select count(*) - 1e0 as everyone from {{ suspects }}) as whole
),
chances as (
    -- Among events of one period, the candidates say next to nothing about the very time.
    select 0 as test, twin_share, like_candidates_period * like_outcome / like_period as chance
    from counted
    where event = 1 and like_period > 0
    union all
    -- A candidate may fix the time of censoring, or another candidate. So take the likeliest of three ways to be twins.
    select 1, twin_share, greatest(like_candidates * like_outcome, like_b_outcome * like_a, like_a_outcome * like_b) / everyone
    from counted
),
tests as (
    -- A set has two patients at least. Allow twice the sets expected, four standard deviations, and four more.
    select sum(twin_share) as sets, sum(chance) + 4 * sqrt(sum(chance)) + 4 as allowed
    from chances
    where chance < 0.5e0
    group by test
)
select 0 as item, 0 as j, 'twins' as quantity, cast(greatest(coalesce(max(round(sets) - floor(allowed)), 0), 0) as double) as value
from tests
