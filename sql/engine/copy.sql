-- The same rows, to be stored.
select * from {{ rows }}
