-- One row per model. n_rows, digest: the cohort rows that have any risk in it, and a digest of their patients' ids.
-- n_times, tied: its event times, and those at which Efron's method splits a tie.
with totals as (
    select
        {% for m in models %}
        count(case when r_{{ m }} > 0 then 1 end) as n_{{ m }},
        cast(coalesce(sum(case when r_{{ m }} > 0 then tag end), 0) as bigint) as digest_{{ m }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ rows }}
),
counted as (
    select {{ sql.unpivot({"model": models, "n_rows": "n_" | numbered(models), "digest": "digest_" | numbered(models)}) }}
    from totals
),
times as (
    select model, count(case when a > 0 then 1 end) as n_times, count(case when spared > 0 then 1 end) as tied
    from {{ hazard }}
    group by model
)
select * from counted join times using (model)
