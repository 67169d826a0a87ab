-- For each model and horizon j, the Brier score and that of the observed risk; and its integral over the horizons.
-- An event of either kind by the horizon stands for its share of the fall in Kaplan–Meier survival, and the rows that
-- are followed share the survival that remains. That is weighting by the inverse of the chance to be uncensored.
with errors as (
    select
        model,
        j,
        share,
        sum(case when died then weight * fall * (1 - risk) * (1 - risk) when competed then weight * fall * risk * risk else 0e0 end) as of_events,
        sum(case when followed then weight * risk * risk end) as of_followed,
        sum(case when followed then weight end) as followed_weight
    from {{ forecasts }}
    left join (select model, j, slot, fall from {{ curve }}) as curve using (model, j, slot)
    group by model, j, share
),
scores as (
    select
        model, j, share,
        of_events + coalesce(remaining, 1e0) * of_followed / followed_weight as brier,
        coalesce(incidence * (1 - incidence), 0e0) as null_brier
    from errors
    left join {{ observed }} using (model, j)
    where followed_weight is not null
)
select model as item, j, {{ audit.quantities(["brier", "null_brier"]) }} from scores
union all
select model, 0, 'integrated_brier', sum(share * brier) from scores group by model
