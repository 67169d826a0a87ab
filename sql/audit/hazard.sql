-- One row per model, stratum and slot: its terms of the Cox log likelihood, and the baseline cumulative hazard.
-- The columns that end in z are derivatives along the model's direction.
with ends as (
    select model, stratum, slot, event, n_rows, weight, eta, z, risk, risk_z, risk_zz from {{ sums }}
    {% if late_entry %}
    -- Going back in time, a row joins the risk set where it stops, and is taken out again where it entered.
    union all select model, stratum, entry_slot, 0, 0, 0e0, 0e0, 0e0, -risk, -risk_z, -risk_zz from {{ sums }}
    {% endif %}
),
by_slot as (
    select
        model,
        stratum,
        slot,
        sum(n_rows) as n_rows,
        sum(weight) as weight,
        sum(eta) as eta,
        cast(sum(event * n_rows) as integer) as deaths,
        sum(event * weight) as death_weight,
        sum(event * eta) as death_eta,
        sum(event * z) as death_z,
        sum(event * risk) as death_risk,
        sum(event * risk_z) as death_risk_z,
        sum(event * risk_zz) as death_risk_zz,
        sum(sum(risk)) over later as at_risk,
        sum(sum(risk_z)) over later as at_risk_z,
        sum(sum(risk_zz)) over later as at_risk_zz
    from ends
    group by model, stratum, slot
    window later as (partition by model, stratum order by slot desc rows unbounded preceding)
),
factors as (
    -- Each of d tied deaths has a denominator. Efron takes the fractions f = 0, 1/d, ..., (d - 1)/d of their risk
    -- out of them, and Breslow takes none.
    select *, death_weight / deaths as share, {{ "cast(k as double) / deaths" if ties == "efron" else "0e0" }} as f
    from (select *, {{ sql.count_to("deaths", "k") }} from by_slot where deaths > 0) as each_death
),
denominators as (
    select
        model, stratum, slot, share, f, death_weight,
        at_risk - f * death_risk as denominator,
        (at_risk_z - f * death_risk_z) / (at_risk - f * death_risk) as mean_z,
        (at_risk_zz - f * death_risk_zz) / (at_risk - f * death_risk) as mean_zz
    from factors
),
steps as (
    select
        model,
        stratum,
        slot,
        sum(share * ln(denominator)) as logs,
        sum(share * ln(death_weight * (1 - f))) as saturated_logs,
        sum(share * mean_z) as expected_z,
        sum(share * (mean_zz - mean_z * mean_z)) as variance_z,
        sum(share / denominator) as step,
        sum(share / denominator * mean_z) as step_z,
        -- The part of the step that the deaths themselves are spared.
        sum(share / denominator * f) as spared,
        sum(share / denominator * f * mean_z) as spared_z
    from denominators
    group by model, stratum, slot
)
select
    model, stratum, slot, n_rows, weight, eta, deaths, death_weight,
    death_eta - coalesce(logs, 0e0) as loglik,
    -coalesce(saturated_logs, 0e0) as saturated,
    death_z - coalesce(expected_z, 0e0) as score_z,
    coalesce(variance_z, 0e0) as information_z,
    coalesce(step, 0e0) as step,
    coalesce(spared, 0e0) as spared,
    coalesce(spared_z, 0e0) as spared_z,
    sum(coalesce(step, 0e0)) over earlier as cumulative,
    sum(coalesce(step_z, 0e0)) over earlier as cumulative_z
from by_slot
left join steps using (model, stratum, slot)
window earlier as (partition by model, stratum order by slot rows unbounded preceding)
