-- One row per code that is the first at fault in some rows of sql/predict/column_sums.sql.
select faulty, count(*) as n_rows from {{ rows }} where faulty is not null group by faulty order by faulty
