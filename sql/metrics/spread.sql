-- One row: the range and spread of a linear predictor, and its variance among the events times their weight,
-- which is a first guess at the information of its slope.
select
    min(eta) as low,
    max(eta) as high,
    avg(eta) as mean,
    stddev_pop(eta) as sd,
    var_pop(case when event = 1 then eta end) * sum(event * {{ weight }}) as information
from (select *, {{ eta }} as eta from {{ rows }}) as scored
