-- For each model that is scored on a fold, its loss in three forms, of which a run uses one:
-- deviance: the change from the `other` model, which has no coefficients, per event.
-- fold_deviance: the fold's own deviance, per unit of weight.
-- grouped_deviance: that of all patients less that of the training patients, the `other`, per unit of the fold's weight.
with losses as (
    select
        item,
        -2 * (scored.loglik - other.loglik) / nullif(scored.death_weight, 0e0) as deviance,
        2 * (scored.saturated - scored.loglik) / scored.weight as fold_deviance,
        2 * (scored.saturated - scored.loglik - other.saturated + other.loglik)
            / nullif(scored.weight - other.weight, 0e0) as grouped_deviance
    from {{ comparisons }} as comparisons
    join {{ totals }} as scored on scored.model = comparisons.item
    join {{ totals }} as other on other.model = comparisons.other
)
select item, 0 as j, {{ audit.quantities(["deviance", "fold_deviance", "grouped_deviance"]) }} from losses
