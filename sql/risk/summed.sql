-- One row. For each model m, n_rows and digest: the cohort rows that have any risk in it, and a digest of their
-- patients' ids. n_times and tied: its event times, and those at which Efron's method splits a tie.
select *
from (
    select
        {% for m in models %}
        count(case when r_{{ m }} > 0 then 1 end) as n_rows_{{ m }},
        cast(coalesce(sum(case when r_{{ m }} > 0 then tag end), 0) as bigint) as digest_{{ m }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ rows }}
) as counted
cross join (
    select
        {% for m, suffix in enumerate(suffixes) %}
        count(case when a{{ suffix }} > 0 then 1 end) as n_times_{{ m }},
        count(case when spared{{ suffix }} > 0 then 1 end) as tied_{{ m }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ hazard }}
) as times
