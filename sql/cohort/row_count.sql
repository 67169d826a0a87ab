-- One row: how many rows there are before --censor-at leaves out those that start too late.
select count(*) as n_rows
from {{ rows }}
