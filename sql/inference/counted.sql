-- One row: how many there are.
select count(*) as n_rows from {{ rows }}
