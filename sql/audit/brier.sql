-- For each model and horizon j, the Brier score and that of the Kaplan–Meier risk; and its integral over the horizons.
-- An event by the horizon stands for its share of the fall in Kaplan–Meier survival, and the rows followed past it
-- share the survival that remains. That is weighting by the inverse of the chance to be uncensored.
with remaining as (
    select model, j, share, exp(sum(case when slot <= last_slot then log_step else 0e0 end)) as remaining
    from {{ steps }}
    cross join {{ horizons }}
    group by model, j, share
),
errors as (
    select
        model,
        j,
        sum(case when died then weight * fall * survival * survival else 0e0 end) as of_deaths,
        sum(case when followed then weight * power(1 - survival, 2) end) / sum(case when followed then weight end) as of_survivors
    from {{ forecasts }}
    left join (select model, slot, fall from {{ steps }}) as steps using (model, slot)
    group by model, j
),
scores as (
    select model, j, share, of_deaths + remaining * of_survivors as brier, remaining * (1 - remaining) as null_brier
    from errors
    join remaining using (model, j)
    where of_survivors is not null
)
select model as item, j, {{ audit.quantities(["brier", "null_brier"]) }} from scores
union all
select model, 0, 'integrated_brier', sum(share * brier) from scores group by model
