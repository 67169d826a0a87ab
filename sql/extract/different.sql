-- One row: how many different values a column has.
select count(distinct {{ column }}) as different from {{ rows }}
