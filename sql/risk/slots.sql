-- One row: how many slots a table has.
select max(slot) + 1 as slots from {{ rows }}
