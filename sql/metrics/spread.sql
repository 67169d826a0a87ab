-- One row: the range and spread of a linear predictor, the events' weight, and its variance among them.
select
    min(eta) as low,
    max(eta) as high,
    avg(eta) as mean,
    stddev_pop(eta) as sd,
    sum(event * {{ weight }}) as events,
    var_pop(case when event = 1 then eta end) as variance
from (select *, {{ eta }} as eta from {{ rows }}) as scored
