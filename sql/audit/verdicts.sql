-- One row per check and fit. fold: the one that the fit holds out, or NULL for all patients.
select check_name, nullif(fold, 0) as fold, figure, bound, case when figure <= bound then 'PASS' else 'FAIL' end as verdict
from {{ tests }}
left join {{ figures }} using (test)
where judged = 1
order by place, test
