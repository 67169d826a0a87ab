-- For each encoding: how far it is from the lasso on its levels' indicators. There, a level's observed less expected
-- events equal its penalty, with the sign of its coefficient, or lie within the penalty if that is 0.
with totals as (
    select model, sum(weight) as total, sqrt(sum(observed)) / sum(weight) as unit from {{ scores }} group by model
),
strengths as (
    -- A cross-validated penalty is z * sqrt(events) / weight, with one z for a sample and for its inner folds.
    select
        totals.model,
        totals.total,
        penalty / whole.unit as z,
        penalty * {{ "totals.unit / whole.unit" if by_z else "1" }} as strength
    from totals
    join {{ penalties }} as penalties using (model)
    join totals as whole on whole.model = penalties.whole
),
paired as (
    select
        levels.*, total, strength,
        coalesce(missing.weight, 0e0) as more_weight,
        coalesce(missing.observed, 0e0) as more_observed,
        coalesce(missing.expected, 0e0) as more_expected
    from {{ scores }} as levels
    join strengths using (model)
    left join (select * from {{ scores }} where level is null) as missing using (model)
    where levels.level is not null
),
ranked as (
    -- Missing values count as the reference level. It is one of those encoded as 0: the one that they suit best.
    select
        *,
        cast(1 = row_number() over (
            partition by model
            order by
                eta <> 0,
                abs(observed - expected) <= strength * sqrt(abs(weight * (total - weight))) + 1e-7 * (observed + expected),
                abs(observed + more_observed - expected - more_expected)
                    - strength * sqrt(abs((weight + more_weight) * (total - weight - more_weight)))
        ) as double) as is_reference
    from paired
),
levels as (
    select
        model,
        eta,
        observed - expected + is_reference * (more_observed - more_expected) as score,
        observed + expected + is_reference * (more_observed + more_expected) as size,
        strength * sqrt(abs((weight + is_reference * more_weight) * (total - weight - is_reference * more_weight))) as penalty
    from ranked
),
zeros as (
    -- Encodings are stored relative to the reference. The coefficient 0 is their median, weighted by the penalties.
    select model, min(eta) as zero
    from (
        select
            *,
            sum(penalty) over (partition by model order by eta) as below,
            sum(penalty) over (partition by model) as whole
        from levels
    ) as summed
    where 2 * below >= whole
    group by model
),
judged as (
    select
        model,
        max(
            case when eta = zero then greatest(abs(score) - penalty, 0e0) else abs(score - penalty * sign(eta - zero)) end
            / greatest(size + penalty, 1e-300)
        ) as violation,
        cast(count(case when eta <> 0 then 1 end) as double) as encoded_levels
    from levels
    join zeros using (model)
    group by model
)
select model as item, 0 as j, {{ audit.quantities(["violation", "encoded_levels"]) }} from judged
union all
select model, 0, 'off_grid', least({% for z in grid %}abs(z / {{ z | double }} - 1){{ ", " if not loop.last }}{% endfor %}) from strengths
